// Counts the bytes moved each day, says when the user's limit has been reached, and averages the speed of transfers.
#pragma once

#include "client/core/engine/context.h"

namespace holdfast {

// Before anything else in a turn looks at whether the network may be used.
void meter_traffic(Context& context, NextWake& next_wake);

RecentTraffic recent_traffic(const Context& context);  // in the period of the limit

void record_transfer(Context& context, const TransferEnd& end, bool upload);

// Has the next count come soon enough to stop transfers that are under way.
void watch_traffic(const Context& context, bool transferring, NextWake& next_wake);

}  // namespace holdfast
