// What Linux says about the machine, in the forms that servers' plan classes parse.
#pragma once

#include <limits>

#include "api/os/files.h"
#include "client/core/model/host.h"
#include "client/core/ports/machine.h"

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

// What /dev, /proc and /sys tell of the computer's use. `root` holds them. Nothing here opens a device or a display.

// Since the last input on any terminal. None if no terminal can be seen.
std::optional<Seconds> terminal_idle_time(const Path& root, const std::vector<std::string>& ignored, WallTime now);

bool is_on_battery(const Path& root);

// Of the CPUs to which this process is confined.
std::optional<CpuTimes> cpu_times(const Path& root);

// The client's own tasks do not count, or one could stop itself.
std::vector<std::string> running_programs(const Path& root, const std::vector<std::string>& names);

bool is_container(const Path& root);

}  // namespace holdfast
