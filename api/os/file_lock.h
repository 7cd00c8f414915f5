// Locks on whole files, between processes.
#pragma once

#include <optional>

#include "api/os/files.h"

namespace holdfast {

// flock: it lasts while any copy of the descriptor is open, also in a child. The file may be a directory.
Result<bool> try_lock_file(const Fd& file);  // false if someone else holds it
Status lock_file(const Fd& file);            // waits

// The kind of lock that BOINC's client and applications take. It lasts until this process closes the file.
Result<bool> try_record_lock(const Fd& file);

// The process that holds such a lock, or 0 if it is out of sight.
std::optional<int> record_lock_holder(const Fd& file);

}  // namespace holdfast
