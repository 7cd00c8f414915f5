// How a function says that it failed: with a sentence that a volunteer can read.
#pragma once

#include <fmt/core.h>

#include <string>
#include <tl/expected.hpp>

namespace holdfast {

// What the system refused, alike on every system.
enum class ErrorKind {
    none,  // the system was not the cause
    not_found,
    exists,
    denied,         // by a file's permissions, or the sandbox
    not_permitted,  // to this user
    no_space,       // on the disk, or in a quota
    read_only,
    io,
    out_of_memory,
    out_of_descriptors,
    try_again,  // also: out of processes
    busy,
    not_executable,
    not_a_directory,
    is_a_directory,
    not_empty,
    not_a_regular_file,
    name_too_long,
    other_file_system,
    damaged,
    timed_out,
    refused,  // a connection
    disconnected,
    address_in_use,
    other,
};

inline bool is_one_of(ErrorKind kind, std::initializer_list<ErrorKind> kinds) {
    for (const ErrorKind each : kinds) {
        if (each == kind) return true;
    }
    return false;
}

struct Error {
    std::string message;
    ErrorKind kind = ErrorKind::none;
    int system_code = 0;  // the system's own number, which only its own folders read
    int exit_status = 0;  // for a program that ends with this error; 0: its usual one
};

template <class T>
using Result = tl::expected<T, Error>;
using Status = Result<void>;
using Failure = tl::unexpected<Error>;

template <class... Args>
Failure fail(fmt::format_string<Args...> format, Args&&... args) {
    return Failure(Error{fmt::format(format, std::forward<Args>(args)...)});
}

template <class... Args>
Failure fail(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args) {
    return Failure(Error{fmt::format(format, std::forward<Args>(args)...), kind});
}

// Passes on the error of a failed result.
template <class T>
Failure fail(const Result<T>& failed) {
    return Failure(failed.error());
}

}  // namespace holdfast
