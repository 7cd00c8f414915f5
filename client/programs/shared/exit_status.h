// The command line's exit statuses, and how a failure carries one.
#pragma once

#include "api/base/result.h"

namespace holdfast::cli {

enum class Exit {
    success = 0,
    failed = 1,
    usage = 2,
    unreachable = 3,  // no client is running, or it does not answer
    no_match = 4,     // a name fits nothing, or more than one thing
    interrupted = 130,
};

template <class... Args>
Failure fail_with(Exit exit, fmt::format_string<Args...> format, Args&&... args) {
    return Failure(
        Error{.message = fmt::format(format, std::forward<Args>(args)...), .exit_status = static_cast<int>(exit)});
}

inline Exit exit_for(const Error& error) {
    return error.exit_status != 0 ? static_cast<Exit>(error.exit_status) : Exit::failed;
}

}  // namespace holdfast::cli
