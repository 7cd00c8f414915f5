// Joins the engine to its adapters and RPC servers, and runs it until it is told to stop.
#pragma once

#include <functional>

#include "client/programs/daemon/flags.h"

namespace holdfast {

// The caller holds the directory's lock. `ready` is called when managers can connect.
Status run_daemon(const Path& directory, const Flags& flags, const std::function<void()>& ready);

}  // namespace holdfast
