// Compares the reason for an idle card with the simulated facts, the settings and the queue.
#pragma once

#include "client/core/engine/control.h"
#include "tests/sim/computer.h"

namespace holdfast::sim {

// How long a reason may outlive its ground, or nothing while it is borne out.
using Doubt = std::optional<Seconds>;

struct Grounds {
    const Computer& computer;
    const Internet& internet;
    const Disk& disk;
    const Control& client;
    const Device& device;
    const Gpu& gpu;

    // `project` is the one that is not asked for work, if that is what the reason explains.
    Doubt doubt(const Reason& reason, const Project* project) const;
};

}  // namespace holdfast::sim
