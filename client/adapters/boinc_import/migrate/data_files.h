// The projects, slots and records that go from one data directory to another. No symlink in them is followed.
#pragma once

#include "client/adapters/boinc_import/migrate/owner.h"

namespace holdfast {

Result<double> data_file_bytes(const OwnedDirectory& from);

// Into `to`'s folder for what is incoming, which is made anew. The state and the accounts are left to the caller.
Status copy_data_files(const OwnedDirectory& from, const OwnedDirectory& to);

Status remove_data_files(const OwnedDirectory& from);

// Moves the data files and the accounts from that folder into the directory itself.
Status unpack_data_files(const OwnedDirectory& to);

}  // namespace holdfast
