// What Linux says about the machine, in the forms that servers' plan classes parse.
#pragma once

#include "api/os/files.h"
#include "client/core/model/host.h"

namespace holdfast {

// All but the speeds, the disk and the cross-project identifier. `root` holds proc/, sys/, etc/ and lib/.
HostInfo read_host_info(const Path& root = "/");

int utc_offset_seconds(WallTime time);

}  // namespace holdfast
