// The directory through which all clients and users of a machine share its cards.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "api/os/files.h"

namespace holdfast {

struct LockDirectory {
    Path path;
    std::string warning;  // set if the shared directory cannot be used and this one is the user's own

    Path lock_file(std::string_view card) const;
    Path wish_file(std::string_view card) const;
};

std::uint64_t stable_hash(std::string_view text);  // the same in every build

// HOLDFAST_LOCK_DIR, else /run/lock/holdfast. Creates it if need be.
Result<LockDirectory> find_lock_directory();

// Opens a file there, or creates it for all users. Another user may have made it, so it is never read or written.
Result<Fd> open_lock_file(const Path& path);

}  // namespace holdfast
