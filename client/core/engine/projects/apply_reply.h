// Takes the work, the acknowledgements and the orders in a scheduler's reply into the state.
#pragma once

#include "client/core/engine/tasks/exit_handler.h"

namespace holdfast {

// Gives the number of new tasks of each version.
std::map<VersionId, int> apply_reply(Context& context, TaskLifecycle& lifecycle, ExitHandler& exit_handler,
                                     ProjectId project, SchedulerReply reply);

}  // namespace holdfast
