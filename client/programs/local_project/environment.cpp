#include "client/programs/local_project/environment.h"

#include "api/base/text.h"

namespace holdfast::local {

Status write_environment(const Path& job_directory, const std::vector<std::string>& variables) {
    if (const Status made = make_directories(job_directory); !made) return made;
    return write_file(job_directory / environment_file, join(variables, {"\0", 1}), Sync::yes, 0600);
}

Result<std::vector<std::string>> read_environment(const Path& job_directory) {
    const Result<std::string> bytes = read_file(job_directory / environment_file);
    if (!bytes && bytes.error().kind != ErrorKind::not_found) return fail(bytes);
    if (!bytes || bytes->empty()) return {};
    const auto variables = split(*bytes, '\0');
    return std::vector<std::string>(variables.begin(), variables.end());
}

}  // namespace holdfast::local
