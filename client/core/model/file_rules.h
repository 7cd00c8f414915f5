// What follows from a file's record, and from the names by which tasks refer to it.
#pragma once

#include "client/core/model/file.h"

namespace holdfast {

inline constexpr std::string_view parts_directory = ".parts";  // in a project's directory, for unfinished files

inline Status check_names(const std::vector<FileRef>& refs) {
    for (const FileRef& ref : refs) {
        if (auto named = check_file_name(ref.file_name); !named) return named;
        if (auto named = check_file_name(ref.slot_name()); !named) return named;
    }
    return {};
}

inline bool awaits_download(const File& file) {
    return file.state == FileState::absent && !file.spec.download_urls.empty();
}

inline bool awaits_transfer(const File& file) {
    return file.state == FileState::to_upload || awaits_download(file);
}

}  // namespace holdfast
