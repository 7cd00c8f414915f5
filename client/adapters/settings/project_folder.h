// Projects' directories, as the settings files need to know them.
#pragma once

#include "api/os/files.h"
#include "client/formats/settings/app_info.h"

namespace holdfast {

std::vector<std::string> project_names(const Path& data_directory);  // those under projects/, in order

FileLookup files_in(const Path& project_directory);

}  // namespace holdfast
