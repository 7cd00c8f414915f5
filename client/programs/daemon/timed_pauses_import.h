// Release 0.1.0 kept the ends of timed pauses in timed_pauses.json. The engine takes them over, once.
#pragma once

#include "api/os/files.h"
#include "client/core/engine/control.h"

namespace holdfast {

// Deletes the file once every end is saved. After a failure it stays, and a second try does no harm.
Status import_timed_pauses(const Path& directory, Control& control);

}  // namespace holdfast
