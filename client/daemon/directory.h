// Taking possession of a data directory.
#pragma once

#include "api/base/files.h"

namespace holdfast {

// Creates it if need be, makes it the working directory, and gives its absolute path.
Result<Path> enter_directory(const Path& directory);

// Held for as long as the descriptor is open. It is the stock client's lock too, so neither runs beside the other.
Result<Fd> lock_directory(const Path& directory);

Status redirect_output(const Path& directory);

}  // namespace holdfast
