// Migrates the settings files. Debian symlinks the stock client's into /etc, and no other symlink is followed.
#pragma once

#include <string>
#include <vector>

#include "client/adapters/boinc_import/migrate/owner.h"

namespace holdfast {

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
