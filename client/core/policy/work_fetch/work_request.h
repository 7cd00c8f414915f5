// How much work to ask of one project for one resource.
#pragma once

#include "client/core/model/scheduler_messages.h"
#include "client/core/policy/queue_forecast.h"

namespace holdfast {

struct Buffer {
    Seconds least;
    Seconds most;
};

Buffer buffer_of(const Preferences& preferences);

struct Want {
    WorkRequest request;  // nothing if there is a refusal
    std::optional<Reason> refusal;
    bool pressing = false;          // worth a request of its own; otherwise it only goes with another
    bool hoping_for_other = false;  // the project's queued work cannot use what is idle, so ask for very little
    Seconds busy_for{};             // until the first device that the project may use runs dry
};

// `share` is its part among the projects that are likely to have such work.
Want work_request_for(const Snapshot& snapshot, const Forecast& forecast, const Project& project,
                      const Resource& resource, double share);

// While the back-off lasts, the project is not asked for that resource.
std::optional<Reason> if_backing_off(const std::map<Resource, Backoff>& backoffs, const Resource& resource, Why why,
                                     const Project& project, MonoTime now);

}  // namespace holdfast
