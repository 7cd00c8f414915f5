// Joins the engine to its adapters and faces, and runs it until it is told to stop.
#pragma once

#include "client/daemon/flags.h"

namespace holdfast {

// The caller holds the directory's lock.
Status run_daemon(const Path& directory, const Flags& flags);

}  // namespace holdfast
