// Holds one task's card locks and, as its subreaper, outlives every process that the task starts.
#pragma once

#include "client/adapters/supervision/linux/supervisor_protocol.h"

namespace holdfast {

// Takes over the process: its signals, its children and its standard descriptors.
Status supervise(const SupervisorPlan& plan);

}  // namespace holdfast
