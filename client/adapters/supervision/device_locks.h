// The lock files through which all clients and users of a machine share its cards.
// A share of a card is that many bytes of its lock file, locked for as long as the file stays open.
#pragma once

#include "api/os/files.h"
#include "client/core/model/card.h"

namespace holdfast {

struct LockDirectory {
    Path path;
    std::string warning;  // set if the shared directory cannot be used and this one is the user's own

    Path lock_file(std::string_view card) const;
    Path request_file(std::string_view card) const;
};

std::uint64_t stable_hash(std::string_view text);  // the same in every build

// HOLDFAST_LOCK_DIR, else /run/lock/holdfast. Creates it if need be.
Result<LockDirectory> find_lock_directory();

// Opens a file there, or creates it for all users. Another user may have made it, so it is never read or written.
Result<Fd> open_lock_file(const Path& path);

// Makes that many free bytes the ones that are locked through this descriptor, in several pieces if need be.
// False if there are too few. After losing a race it may hold some pieces.
Result<bool> lock_share(const Fd& file, Share share);

void unlock_share(const Fd& file);

// What others have left. Our own locks through this descriptor do not count.
Share free_share(const Fd& file);

}  // namespace holdfast
