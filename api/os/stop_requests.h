// Ctrl-C, SIGTERM and hang-ups, for a program that has no event loop and must clean up before it stops.
#pragma once

#include <optional>

#include "api/base/time.h"
#include "api/os/exit_status.h"

namespace holdfast {

// From here on they wait to be taken, unless they were being ignored. Call it before starting any thread.
void defer_stop_requests(bool broken_pipes_too = false);

// Waits that long for one, and gives the status with which it would have ended the process.
std::optional<ExitStatus> take_stop_request(Seconds limit);

}  // namespace holdfast
