// What must hold of the client after each of its turns. The fakes check the rest as it happens: locks, slots, uploads
// and what servers are told.
#pragma once

#include <tuple>

#include "tests/sim/reason_checks.h"

namespace holdfast::sim {

class Promises {
public:
    Promises(const Computer& computer, const Internet& internet, const Disk& disk)
        : computer_(computer), internet_(internet), disk_(disk) {}

    void check(const Control& client);  // throws a Breach
    void client_gone() { earlier_.clear(); }

private:
    using Matter = std::tuple<DeviceId, ProjectId, Seconds>;  // with the grace that it has

    void check_reason(const Control& client, const Device& device, const Reason& reason);

    const Computer& computer_;
    const Internet& internet_;
    const Disk& disk_;
    std::map<Matter, MonoTime> doubted_;  // since when
    std::map<Matter, MonoTime> earlier_;  // the same, at the check before
    std::map<ProjectId, std::map<Resource, Reason>> refusals_;
};

}  // namespace holdfast::sim
