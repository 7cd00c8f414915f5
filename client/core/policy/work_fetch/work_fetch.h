// Work fetch: which projects to ask for work, and why work is not fetched from the others.
#pragma once

#include "client/core/policy/work_fetch/work_request.h"

namespace holdfast {

// What a request to one project would ask for.
using Wants = std::map<Resource, Want>;

// For every project, the one that has had least of its share first.
std::vector<std::pair<ProjectId, Wants>> wants_from_all(const Snapshot& snapshot, const Forecast& forecast);

// The time before which no want can be pressing, if tasks keep to their estimates. It costs far less than the wants.
Seconds buffer_full_for(const Snapshot& snapshot, const Forecast& forecast);

}  // namespace holdfast
