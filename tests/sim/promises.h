// What must hold of the client after each of its turns. The fakes check the rest as it happens: locks, slots, uploads
// and what servers are told.
#pragma once

#include "client/engine/control.h"
#include "tests/sim/computer.h"

namespace holdfast::sim {

class Promises {
public:
    Promises(const Computer& computer, const Internet& internet, const Disk& disk)
        : computer_(computer), internet_(internet), disk_(disk) {}

    void check(const Control& client);  // throws a Breach
    void client_gone() { untrue_since_.clear(); }

private:
    // How long the reason may outlive the fact, or nothing while it is borne out.
    std::optional<Seconds> doubt(const Control& client, const Device& device, Why why) const;

    const Computer& computer_;
    const Internet& internet_;
    const Disk& disk_;
    std::map<DeviceId, std::pair<Seconds, MonoTime>> untrue_since_;  // with the grace that it has
};

}  // namespace holdfast::sim
