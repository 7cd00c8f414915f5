// errno as a result, for code in posix/ and linux/ folders.
#pragma once

#include <cerrno>

#include "api/os/error.h"

namespace holdfast {

ErrorKind kind_of_errno(int code);

Failure fail_system(int code, const std::string& what);

// As fail, followed by the text of errno.
template <class... Args>
Failure fail_errno(fmt::format_string<Args...> format, Args&&... args) {
    const int code = errno;
    return fail_system(code, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace holdfast
