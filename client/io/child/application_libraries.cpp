#include "client/io/child/application_libraries.h"

#include <cstdlib>

#include "api/os/files.h"
#include "api/os/posix/error.h"

namespace holdfast {

Status offer_application_libraries() {
    constexpr const char* variable = "LD_LIBRARY_PATH";
    const Path folder = program_directory() / "application-libraries";
    std::error_code ignored;
    if (!std::filesystem::is_directory(folder, ignored)) return {};
    if (to_utf8(folder).find_first_of(":;") != std::string::npos) {
        return fail("{} cannot go into {}; move Holdfast to a path without ':' or ';'", to_utf8(folder), variable);
    }
    const char* const given = std::getenv(variable);
    const std::string path = given != nullptr && *given != '\0' ? given + (':' + to_utf8(folder)) : to_utf8(folder);
    if (::setenv(variable, path.c_str(), 1) != 0) return fail_errno("cannot set {}", variable);
    return {};
}

}  // namespace holdfast
