// What max_concurrent and project_max_concurrent mean for a version's tasks.
#pragma once

#include <functional>

#include "client/core/policy/queue_forecast.h"

namespace holdfast {

// Whether the task counts against such a limit now. Each task that a limit allows is a place.
bool is_computing(const Snapshot& snapshot, TaskId task);

// Cards are filled first, and must leave places under a project's limit for those of its CPU tasks that go first.
int places_claimed(const Snapshot& snapshot, ProjectId project, const std::function<bool(const Task&)>& goes_first);

// How many more of the version's tasks may start. One on a card takes the place of any on a CPU that can wait.
int places_left(const Snapshot& snapshot, const Forecast& forecast, const AppVersion& version);

// The places under the project's limit that its tasks on cards may want.
double places_for_cards(const Snapshot& snapshot, const Forecast& forecast, const Project& project);

// A project that may run only a few tasks at once gets its share only if they run on the fastest cards. So its new
// tasks leave this card alone if much faster ones have room for all that limits let run.
std::optional<Reason> kept_for_faster_cards(const Snapshot& snapshot, const AppVersion& version, const Device& device);

}  // namespace holdfast
