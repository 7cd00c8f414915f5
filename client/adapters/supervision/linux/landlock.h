// A set of Landlock rules, made of whatever the running kernel can enforce.
#pragma once

#include "api/os/files.h"

namespace holdfast {

enum class Right {
    list,     // the names in a directory
    read,     // and run
    connect,  // read, and use the sockets there
    write,    // read, create, change, remove and rename
    all,      // write and connect
};

class Ruleset {
public:
    // For a kernel with at least least_landlock_abi.
    static Result<Ruleset> create(int abi);

    // For the file, or for everything beneath the directory. The path must be absolute. One that is not there, or
    // holds a symlink, is skipped.
    Status grant(const Path& path, Right right) const;

    // Binds this thread and all that it starts, for good. It needs no_new_privs.
    Status enforce() const;

private:
    Ruleset(Fd rules, std::uint64_t handled) : rules_(std::move(rules)), handled_(handled) {}

    Fd rules_;
    std::uint64_t handled_;
};

}  // namespace holdfast
