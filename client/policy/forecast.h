// How long the queued work will keep each card busy.
#pragma once

#include <vector>

#include "client/policy/snapshot.h"

namespace holdfast {

// A card that can take new tasks, or all the CPUs.
struct Lane {
    const Device* device = nullptr;  // null for the CPUs
    Resource resource;
    double instances = 1;
    Seconds busy{};     // until it runs dry, were it kept full
    double filled = 0;  // the instances for which there are tasks now
};

// The outlook for one version's backlog.
struct Drain {
    double instances = 0;               // that it may use at once
    Seconds time{};                     // infinite if that is none
    std::optional<Reason> restriction;  // why it may use fewer than its project has
};

struct Forecast {
    std::vector<Lane> lanes;
    std::map<VersionId, Drain> drains;

    Seconds longest_wait(std::string_view resource) const;
};

// Treats each backlog as a fluid, poured into the lanes that it may use. The cost does not depend on its length.
Forecast forecast(const Snapshot& snapshot);

}  // namespace holdfast
