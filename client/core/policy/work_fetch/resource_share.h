// Whether a project has had more or less of a resource than is its due, given what the others are able to use.
#pragma once

#include "client/core/policy/queue_forecast.h"

namespace holdfast {

// Whether the project has tasks for the resource here, or has sent some in the last few days.
bool supplies_lately(const Snapshot& snapshot, const Project& project, const Resource& resource);

bool is_ahead(const Snapshot& snapshot, const Forecast& forecast, const Project& project, const Resource& resource);

// It is well behind, and has no task waiting that could take a time slice from the others.
bool is_starved_of_its_share(const Snapshot& snapshot, const Forecast& forecast, const Project& project,
                             const Resource& resource);

}  // namespace holdfast
