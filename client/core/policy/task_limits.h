// The limits on a task's time, memory and disk, past which it is aborted, and when its silence counts as a stall.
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

// The silence, in progress and checkpoints, after which a task is examined. None if stalls are not watched for.
// It is shorter while there is other evidence that the task's card is in trouble.
std::optional<Seconds> stall_limit(double stall_timeout, const Attempts& attempts, bool card_in_trouble);

// For how long to measure its use of the CPU before deciding.
Seconds stall_examination(Seconds limit);

struct StallEvidence {
    Seconds examined{};
    Seconds cpu_used{};  // in that time
    std::optional<bool> card_busy;
    bool card_in_trouble = false;
    int checkpoints = 0;  // in this run
    double fraction = 0;
};

enum class StallVerdict {
    restart,
    restart_though_busy,  // note the place in Attempts::busy_stall_at
    warn,
};

StallVerdict judge_stall(const StallEvidence& evidence, const Attempts& attempts);

}  // namespace holdfast
