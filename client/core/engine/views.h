// What GUI RPC, the JSON API and the command line are shown, with the reason for everything that waits.
#pragma once

#include "client/core/engine/control.h"
#include "client/core/engine/projects/no_work_reasons.h"
#include "client/core/policy/schedule/plan.h"

namespace holdfast {

struct ViewsDeps {
    const TurnClock& clock_;
    const IndexedState& state_;
    const TakeSnapshot& snapshot_;
    const Plan& plan_;
    const DeviceDiscovery& discovery_;
    const FileTransfers& transfers_;
    const SchedulerRpc& scheduler_rpc_;
    const NoWorkReasons& no_work_reasons_;
};

class Views : private ViewsDeps {
public:
    explicit Views(const ViewsDeps& deps) : ViewsDeps(deps) {}

    ClientView of_client() const;
    ProjectView of(const Project& project) const;
    DeviceView of(const Device& device) const;
    TaskView of(const Task& task) const;

private:
    Reason why_unreported(const Project& project) const;
    Reason why_no_downloads(const Device& device) const;
    Reason why_waiting(const Task& task) const;
};

}  // namespace holdfast
