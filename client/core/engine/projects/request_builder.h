// Builds a scheduler request from the state.
#pragma once

#include "client/core/engine/host/disk_usage.h"
#include "client/core/engine/host/traffic_meter.h"
#include "client/core/policy/work_fetch/work_fetch.h"

namespace holdfast {

struct RequestBuilderDeps {
    const IndexedState& state_;
    const TakeSnapshot& snapshot_;
    const DiskUsage& disk_usage_;
    const TrafficMeter& traffic_;
};

class RequestBuilder : private RequestBuilderDeps {
public:
    explicit RequestBuilder(const RequestBuilderDeps& deps) : RequestBuilderDeps(deps) {}

    // Walks all of the project's tasks: one that a request does not list is taken for lost.
    SchedulerRequest build(const Project& project, const Wants& wants) const;
};

}  // namespace holdfast
