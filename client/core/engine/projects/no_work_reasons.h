// Why no work is coming. What the volunteer did, or what a server said, comes before "had no work".
#pragma once

#include <map>

#include "client/core/engine/parts.h"

namespace holdfast {

// For each resource, why a project is not being asked for work.
using Refusals = std::map<Resource, Reason>;
std::map<ProjectId, Refusals> refusals(const Parts& parts);

// For a card with nothing queued for it.
Reason why_no_work(const Parts& parts, const Device& device);

// Why no request at all goes to its scheduler now.
std::optional<Reason> why_not_contacted(const Parts& parts, const Project& project);

}  // namespace holdfast
