// Why work is not fetched, as the volunteer is told. policy/work_fetch has the rules. What the volunteer did, or what
// a server said, comes before "had no work".
#pragma once

#include "client/core/engine/projects/scheduler_rpc.h"

namespace holdfast {

struct NoWorkReasonsDeps {
    const TakeSnapshot& snapshot_;
    const DeviceHealth& device_health_;
    const SchedulerRpc& scheduler_rpc_;
};

class NoWorkReasons : private NoWorkReasonsDeps {
public:
    explicit NoWorkReasons(const NoWorkReasonsDeps& deps) : NoWorkReasonsDeps(deps) {}

    // For each project and resource, why no work is being asked for.
    std::map<ProjectId, std::map<Resource, Reason>> why_not_asking() const;

    // For a card with nothing queued for it.
    Reason why_no_work(const Device& device) const;

    // Why no request at all goes to its scheduler now.
    std::optional<Reason> why_not_contacted(const Project& project) const;
};

}  // namespace holdfast
