// Finds, reads and writes the settings files on disk. A `name` is a path within the data directory.
#pragma once

#include "api/os/files.h"
#include "client/formats/settings/app_info.h"

namespace holdfast {

std::vector<std::string> project_names(const Path& data_directory);  // those under projects/, in order

FileLookup files_in(const Path& project_directory);

// Tasks can write in a project's directory, and could put a FIFO or a link to a secret in a file's place.
enum class Links { follow, refuse };

// The error is a clause that need not name the file. ErrorKind::not_found if there is none.
Result<std::string> read_settings_file(const Path& path, Links links);
Result<std::string> read_settings_file(const Path& data_directory, const std::string& name);

// Empty text removes the file. With `keep_previous`, the old text stays as NAME.previous.
Status write_settings_file(const Path& data_directory, const std::string& name, std::string_view text,
                           bool keep_previous);

}  // namespace holdfast
