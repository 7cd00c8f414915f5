// Composes a scheduler request from the state.
#pragma once

#include "client/core/engine/context.h"
#include "client/core/policy/work_fetch/work_fetch.h"

namespace holdfast {

// Walks all of the project's tasks: one that a request does not list is taken for lost.
SchedulerRequest build_request(const Context& context, const Project& project, const Wants& wants);

}  // namespace holdfast
