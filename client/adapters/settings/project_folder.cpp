#include "client/adapters/settings/project_folder.h"

#include <unistd.h>

#include <algorithm>

namespace holdfast {

namespace fs = std::filesystem;

std::vector<std::string> project_names(const Path& data_directory) {
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator entry(data_directory / "projects", error), end; !error && entry != end;
         entry.increment(error)) {
        std::error_code gone;
        if (entry->is_directory(gone)) names.push_back(entry->path().filename());
    }
    std::sort(names.begin(), names.end());
    return names;
}

FileLookup files_in(const Path& project_directory) {
    return [project_directory](const std::string& name) {
        std::error_code ignored;
        const Path path = project_directory / name;
        if (!fs::is_regular_file(path, ignored)) return OnDisk::absent;
        return ::access(path.c_str(), X_OK) == 0 ? OnDisk::executable : OnDisk::plain;
    };
}

}  // namespace holdfast
