// Files by POSIX's own flags, for code in posix/ and linux/ folders.
#pragma once

#include <fcntl.h>

#include "api/os/files.h"
#include "api/os/posix/error.h"

namespace holdfast {

int posix_flags(Open how);

// open(2), always with O_CLOEXEC.
Result<Fd> open_file(const Path& path, int flags, unsigned mode = 0644);

}  // namespace holdfast
