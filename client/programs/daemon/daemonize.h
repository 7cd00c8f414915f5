// The duties of process 1 in a container.
#pragma once

#include "api/base/result.h"

namespace holdfast {

// Forks, and returns in the child. The parent passes signals on, reaps orphans, and exits as the child did.
// A process of its own, since waiting for any child would take exit statuses that the client is waiting for.
Status continue_under_reaper();

}  // namespace holdfast
