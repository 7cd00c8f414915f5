// Finds, reads and writes the settings files on disk.
#pragma once

#include "api/os/files.h"
#include "client/formats/settings/app_info.h"

namespace holdfast {

std::vector<std::string> project_names(const Path& data_directory);  // those under projects/, in order

FileLookup files_in(const Path& project_directory);

// Tasks can write in a project's directory, and could put a FIFO or a link to a secret in a file's place.
enum class Links { follow, refuse };

// For a path within the data directory.
inline Links links_for(std::string_view name) {
    return name.starts_with("projects/") ? Links::refuse : Links::follow;
}

// The error is a clause that need not name the file. ErrorKind::not_found if there is none.
Result<std::string> read_settings_file(const Path& path, Links links);

// Empty text removes the file. With `keep_previous`, the old text stays as NAME.previous. A symlink that is refused is
// replaced, and one that is followed stays.
Status write_settings_file(const Path& path, Links links, std::string_view text, bool keep_previous,
                           unsigned new_mode = 0644);

}  // namespace holdfast
