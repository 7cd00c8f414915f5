// Takes the work, the acknowledgements and the orders in a scheduler's reply into the state.
#pragma once

#include "client/core/engine/tasks/exit_handler.h"

namespace holdfast {

// Gives the number of new tasks of each version.
std::map<VersionId, int> take_in(Context& context, Lifecycle& lifecycle, Aftermath& aftermath, ProjectId project,
                                 SchedulerReply reply);

}  // namespace holdfast
