// When silence means that a task is stuck.
#pragma once

#include <optional>

#include "client/core/model/task.h"

namespace holdfast {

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
