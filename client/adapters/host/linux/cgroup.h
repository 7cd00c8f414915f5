// The cgroup limits that a container or a service manager has put on this process.
#pragma once

#include <limits>

#include "api/os/files.h"

namespace holdfast {

struct CgroupLimits {
    static constexpr double none = std::numeric_limits<double>::infinity();

    double cpus = none;
    double memory_bytes = none;
    double swap_bytes = none;
};

// The least over our control groups and their ancestors, of either version. `root` holds proc/ and sys/.
CgroupLimits cgroup_limits(const Path& root);

}  // namespace holdfast
