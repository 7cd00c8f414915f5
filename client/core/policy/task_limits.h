// The limits on a task's time, memory and disk, past which it is aborted.
#pragma once

#include <optional>

#include "client/core/model/task.h"

namespace holdfast {

// A bound of 0 bytes is none.
struct TaskLimits {
    Seconds time = Seconds::max();
    double host_memory_bytes = 0;     // by the preferences
    double project_memory_bytes = 0;  // where the project is strict about it
};

std::optional<Outcome> exceeded_limit(const TaskLimits& limits, Seconds elapsed, double memory_bytes);
std::optional<Outcome> exceeded_disk_bound(double bound_bytes, double disk_bytes);

}  // namespace holdfast
