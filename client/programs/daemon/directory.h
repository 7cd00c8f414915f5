// Taking possession of a data directory.
#pragma once

#include "api/os/files.h"

namespace holdfast {

// Creates it if need be, makes it the working directory, and gives its absolute path.
Result<Path> enter_directory(const Path& directory);

Status redirect_output(const Path& directory);

}  // namespace holdfast
