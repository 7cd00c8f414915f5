// How long the queued work will keep each card busy.
#pragma once

#include <vector>

#include "client/core/policy/snapshot.h"

namespace holdfast {

// Where queued work goes: a card that can take new tasks, or all the CPUs.
struct Lane {
    // What is left of a task that has begun.
    struct Remainder {
        Seconds time{};
        Seconds counted{};  // in `busy`: a task that outlasts the buffer feeds no instance but its own
        double instances = 0;
        WallTime deadline;
    };

    const Device* device = nullptr;  // null for the CPUs
    Resource resource;
    double instances = 1;
    Seconds busy{};     // until it runs dry, were it kept full
    double filled = 0;  // the instances for which there are tasks now
    std::vector<Remainder> remainders;

    double idle() const { return instances - filled < 1e-3 ? 0 : instances - filled; }

    // The speed of one instance, for comparing the lanes of one resource.
    double peak() const { return device && device->card.peak_flops > 0 ? device->card.peak_flops : 1; }

    // The work, as time of one instance, that it lacks to stay full for so long.
    Seconds shortfall(Seconds horizon) const;
};

// One version's use of one lane.
struct Outlet {
    std::size_t lane = 0;
    double per_task = 1;  // instances
    double rate = 0;      // operations a second of computing, with the lane full
};

// Where one version's backlog can run, and how fast.
struct Flow {
    std::vector<Outlet> outlets;
    int limit = 0;                      // of tasks at once; 0 for none
    double instances = 0;               // that it may use at once
    double rate = 0;                    // operations a second by the clock, on those
    Seconds time{};                     // infinite if that is none
    std::optional<Reason> restriction;  // why it may use fewer than its project has

    double at_once() const { return outlets.empty() ? 0 : instances / outlets.front().per_task; }
};

struct Forecast {
    std::vector<Lane> lanes;
    std::map<VersionId, Flow> flows;

    Seconds longest_wait(std::string_view resource) const;
};

// Treats each backlog as a fluid, poured into the lanes that it may use. The cost does not depend on its length.
Forecast forecast(const Snapshot& snapshot);

// Where more tasks of the version would run, and how fast. Its time is left at 0.
Flow flow_of(const Snapshot& snapshot, const std::vector<Lane>& lanes, const AppVersion& version);

}  // namespace holdfast
