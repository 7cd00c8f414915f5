#include "api/os/lookup.h"

#include <algorithm>
#include <cstdlib>

#include "api/base/text.h"
#include "api/os/file_info.h"

namespace holdfast {

std::string variable(const char* name) {
    const char* const value = std::getenv(name);
    return value == nullptr ? "" : value;
}

std::string read_attribute(const Path& file) {
    return std::string(trim(read_file(file, std::size_t{1} << 20).value_or("")));
}

std::int64_t size_of(const Path& file) {
    const Result<FileInfo> info = file_info(file);
    return info && info->is_regular() ? info->bytes : 0;
}

std::vector<Path> entries_of(const Path& directory) {
    std::vector<Path> entries;
    std::error_code error;
    for (std::filesystem::directory_iterator at(directory, error), end; !error && at != end; at.increment(error))
        entries.push_back(at->path());
    std::sort(entries.begin(), entries.end());
    return entries;
}

std::vector<std::string> names_in(const Path& directory) {
    std::vector<std::string> names;
    for (const Path& entry : entries_of(directory)) names.push_back(entry.filename());
    return names;
}

}  // namespace holdfast
