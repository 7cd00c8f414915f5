// Starts the supervised program.
#pragma once

#include "client/task/protocol.h"

namespace holdfast {

// Returns its pid once it runs. For a process with one thread.
Result<int> start_program(const SupervisorPlan& plan);

}  // namespace holdfast
