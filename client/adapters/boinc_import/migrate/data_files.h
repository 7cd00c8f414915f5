// The projects, slots, records and settings that go from one data directory to another. No symlink in them is followed,
// except those by which Debian keeps the stock client's settings in /etc.
#pragma once

#include <vector>
#include "client/adapters/boinc_import/migrate/owner.h"

namespace holdfast {

Result<double> data_file_bytes(const OwnedDirectory& from);

// Into `to`'s folder for what is incoming, which is made anew. The state and the accounts are left to the caller.
Status copy_data_files(const OwnedDirectory& from, const OwnedDirectory& to);

Status remove_data_files(const OwnedDirectory& from);

// Moves the data files and the accounts from that folder into the directory itself.
Status unpack_data_files(const OwnedDirectory& to);

struct SettingsPlace {
    OwnedDirectory data;
    Path linked_into;  // empty: no symlink is followed
};

struct MigratedSettings {
    std::vector<std::pair<std::string, std::string>> files;  // name and bytes
    std::vector<std::string> left;                           // a sentence for each that cannot be read
};

enum class WithPassword { no, yes };

MigratedSettings read_migrated_settings(const SettingsPlace& from, WithPassword password);

// What they replace is kept as NAME.previous.
Status write_migrated_settings(const SettingsPlace& to, const MigratedSettings& settings);

}  // namespace holdfast
