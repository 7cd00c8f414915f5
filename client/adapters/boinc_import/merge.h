// Merges the stock client's state into ours. Theirs says what work there is, and ours adds what only we know of it.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "client/core/ports/store.h"

namespace holdfast {

struct Provenance {
    bool describes_host = true;  // false for account files alone, and for what stems from the placeholder
    std::function<bool(const Project&)> was_detached;  // asked of a project of ours that theirs lacks
};

struct Merged {
    State state;
    bool host_taken = false;
    std::set<ProjectId> taken;       // the projects that are now as theirs had them
    std::vector<std::string> stale;  // the titles of those of which theirs was older than ours
    std::vector<std::string> detached;
};

// Records keep the identifiers that they have in ours.
Merged merge_states(const State& ours, const State& theirs, const Provenance& provenance);

// What a store must be told, to hold `after` in place of `before`.
Changes replacing(const State& before, const State& after);

}  // namespace holdfast
