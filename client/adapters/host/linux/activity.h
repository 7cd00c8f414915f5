// What /dev, /proc and /sys tell of the computer's use. `root` holds them. Nothing here opens a device or a display.
#pragma once

#include "api/os/files.h"
#include "client/core/ports/machine.h"

namespace holdfast {

// Since the last input on any terminal. None if no terminal can be seen.
std::optional<Seconds> terminal_idle_time(const Path& root, const std::vector<std::string>& ignored, WallTime now);

bool is_on_battery(const Path& root);

// Of the CPUs to which this process is confined.
std::optional<CpuTimes> cpu_times(const Path& root);

// The client's own tasks do not count, or one could stop itself.
std::vector<std::string> running_programs(const Path& root, const std::vector<std::string>& names);

bool is_container(const Path& root);

}  // namespace holdfast
