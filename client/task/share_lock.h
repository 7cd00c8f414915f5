// A share of a card is that many bytes of its lock file, locked for as long as the file stays open.
#pragma once

#include "api/base/files.h"
#include "client/model/card.h"

namespace holdfast {

// Locks free bytes, in several pieces if need be. False, with nothing locked, if there are too few.
Result<bool> lock_share(const Fd& file, Share share);

void unlock_share(const Fd& file);

// What others have left. Our own locks through this descriptor do not count.
Share free_share(const Fd& file);

}  // namespace holdfast
