// Closes the data directory's secrets again, whoever opened them.
#pragma once

#include <string>
#include <vector>

#include "api/os/files.h"

namespace holdfast {

// Returns a sentence for each file that was open to others.
std::vector<std::string> restore_secret_modes(const Path& data_directory);

}  // namespace holdfast
