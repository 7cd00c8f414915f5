// Joins the engine to its adapters and RPC servers, and runs it until it is told to stop.
#pragma once

#include <functional>

#include "client/core/engine/control.h"
#include "client/programs/daemon/flags.h"

namespace holdfast {

// The caller holds the directory's lock. `ready` is called when managers can connect.
Status run_daemon(const Path& directory, const Flags& flags, const std::function<void()>& ready);

// Release 0.1.0 kept the ends of timed pauses in timed_pauses.json. The engine takes them over, once.
// Deletes the file once every end is saved. After a failure it stays, and a second try does no harm.
Status import_timed_pauses(const Path& directory, Control& control);

}  // namespace holdfast
