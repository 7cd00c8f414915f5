// Reads application names from the database, whether or not a client is using it.
#pragma once

#include <vector>

#include "api/os/files.h"

namespace holdfast {

// The short names of the applications that a project has sent. None if the database is absent or cannot be read.
std::vector<std::string> stored_applications(const Path& data_directory, const std::string& project_directory);

}  // namespace holdfast
