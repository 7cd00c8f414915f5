// A project that may run only a few tasks at once gets its share only if they run on the fastest cards.
#pragma once

#include "client/policy/snapshot.h"

namespace holdfast {

// Why the version's new tasks should leave this card alone: much faster ones have room for all that may run.
std::optional<Reason> outclassed(const Snapshot& snapshot, const AppVersion& version, const Device& device);

}  // namespace holdfast
