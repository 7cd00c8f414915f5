// Carries out what an account manager wants of one project.
#pragma once

#include "client/core/engine/parts.h"
#include "client/core/model/account_manager.h"

namespace holdfast {

// An error says why it was passed over.
Status follow_assignment(Parts& parts, const Assignment& assignment);

// A manager that knows only one address of a moved project assigns it by that one, and dismisses it by the other.
bool is_overruled(const State& state, const Assignment& assignment, const std::vector<Assignment>& all);

}  // namespace holdfast
