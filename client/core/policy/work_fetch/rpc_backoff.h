// Back-off: when a project may be contacted, and when it must be.
#pragma once

#include "client/core/policy/snapshot.h"

namespace holdfast {

// Why no request may be made unless the user asks for one.
std::optional<Reason> why_backing_off(const Project& project, MonoTime now);

// When the project should be told of this finished task.
WallTime report_due(const Snapshot& snapshot, const Task& task);
inline constexpr std::size_t reports_worth_a_request = 64;

// `chance` is uniform from 0 to 1, and `failures` counts this one.
Seconds contact_backoff(int failures, double chance);
Seconds no_work_backoff(int failures, double chance);
Seconds transfer_backoff(int failures, double chance);

// Shortens a wait that would leave a device without work. After about three days of failures it no longer does.
Seconds backoff_while_idle(Seconds wait, int failures, Seconds busy_for, double chance);

}  // namespace holdfast
