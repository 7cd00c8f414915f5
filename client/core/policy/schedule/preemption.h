// When a running task is preempted for another: at the end of its time slice, or for a deadline.
#pragma once

#include "client/core/policy/schedule/plan.h"

namespace holdfast {

// Adds the stops that would let a more deserving task start, having tried them on a copy of the plan.
void preempt(const Snapshot& snapshot, const Forecast& forecast, Plan& plan);

// Whether the run has just checkpointed, and a task of the last plan may be waiting for that.
bool is_checkpoint_awaited(const Snapshot& snapshot, const Plan& plan, const ActiveTask& run);

}  // namespace holdfast
