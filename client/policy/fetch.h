// When to contact a project, and what work to ask it for.
#pragma once

#include "client/model/exchange.h"
#include "client/policy/forecast.h"

namespace holdfast {

// What a request to one project would ask for one resource.
struct Want {
    WorkRequest request;  // nothing if there is a refusal
    std::optional<Reason> refusal;
    bool pressing = false;          // worth a request of its own; otherwise it only rides on one
    bool hoping_for_other = false;  // the project's queued work cannot use what is idle, so ask for very little
};

using Wants = std::map<Resource, Want>;

// `disk_room` is what the preferences still allow.
Wants wants_from(const Snapshot& snapshot, const Forecast& forecast, const Project& project, double disk_room);

double disk_room(const Preferences& preferences, double total_bytes, double free_bytes, double used_bytes);

// Why no request may be made unless the user asks for one.
std::optional<Reason> contact_barred(const Project& project, MonoTime now);

// When the project should be told of this finished task.
WallTime report_due(const Snapshot& snapshot, const Task& task);
inline constexpr std::size_t reports_worth_a_request = 64;

// `chance` is uniform from 0 to 1, and `failures` counts this one.
Seconds contact_backoff(int failures, double chance);
Seconds no_work_backoff(int failures, double chance);
Seconds transfer_backoff(int failures, double chance);

}  // namespace holdfast
