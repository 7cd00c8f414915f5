// How a function says that it failed: with a sentence that a volunteer can read.
#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <string>
#include <tl/expected.hpp>

namespace holdfast {

struct Error {
    std::string message;
    int system_code = 0;  // errno, where the system caused it
};

template <class T>
using Result = tl::expected<T, Error>;
using Status = Result<void>;
using Failure = tl::unexpected<Error>;

template <class... Args>
Failure fail(fmt::format_string<Args...> format, Args&&... args) {
    return Failure(Error{fmt::format(format, std::forward<Args>(args)...)});
}

// Passes on the error of a failed result.
template <class T>
Failure fail(const Result<T>& failed) {
    return Failure(failed.error());
}

// "WHAT: the system's text for CODE".
Failure fail_system(int code, const std::string& what);

// As fail, followed by the text of errno.
template <class... Args>
Failure fail_errno(fmt::format_string<Args...> format, Args&&... args) {
    const int code = errno;
    return fail_system(code, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace holdfast
