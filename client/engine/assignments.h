// Carries out what an account manager wants of one project.
#pragma once

#include "client/engine/parts.h"
#include "client/model/manager.h"

namespace holdfast {

// An error says why it was passed over.
Status follow_assignment(Parts& parts, const Assignment& assignment);

}  // namespace holdfast
