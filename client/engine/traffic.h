// Counts the bytes moved each day, and says when the user's limit has been reached.
#pragma once

#include "client/engine/context.h"

namespace holdfast {

// Before anything else in a turn looks at whether the network may be used.
void meter_traffic(Context& context, Agenda& agenda);

// Has the next count come soon enough to stop transfers that are under way.
void watch_traffic(const Context& context, bool transferring, Agenda& agenda);

}  // namespace holdfast
