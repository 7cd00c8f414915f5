// When a task whose deadline has passed is aborted. It must be sure that the clock has not merely been set.
#pragma once

#include "client/core/policy/snapshot.h"

namespace holdfast {

// `waits_for` is null if the task is running. `held_for` is the time since it was first seen, by the uptime.
std::optional<Outcome> judge_overdue(const Snapshot& snapshot, const Task& task, const Reason* waits_for,
                                     Seconds held_for, NextWake& review);

}  // namespace holdfast
