// What Linux says about the machine, in the forms that servers' plan classes parse.
#pragma once

#include <limits>
#include "api/os/files.h"
#include "client/core/model/host.h"

namespace holdfast {

// All but the speeds, the disk and the cross-project identifier. `root` holds proc/, sys/, etc/ and lib/.
HostInfo read_host_info(const Path& root = "/");

int utc_offset_seconds(WallTime time);

// What a container or a service manager allows this process.
struct CgroupLimits {
    static constexpr double none = std::numeric_limits<double>::infinity();

    double cpus = none;
    double memory_bytes = none;
    double swap_bytes = none;
};

// The least over our control groups and their ancestors, of either version. `root` holds proc/ and sys/.
CgroupLimits cgroup_limits(const Path& root);

}  // namespace holdfast
