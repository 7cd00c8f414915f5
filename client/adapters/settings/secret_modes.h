// Makes the files in the data directory that hold secrets private again.
#pragma once

#include <vector>

#include "api/os/files.h"

namespace holdfast {

// Returns a sentence for each file that was readable by others.
std::vector<std::string> restore_secret_modes(const Path& data_directory);

}  // namespace holdfast
