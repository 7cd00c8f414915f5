// What is wrong with one settings file, and what it would do. `holdfast check` and the web editor both show this.
#pragma once

#include "client/formats/settings/app_info.h"
#include "client/formats/settings/file_names.h"

namespace holdfast {

// What is known of the project in whose directory the file is. What is left empty is not checked.
struct ProjectFacts {
    FileLookup on_disk;
    std::vector<std::string> apps;  // short names
};

struct SettingsCheck {
    SettingsReading reading;
    std::vector<std::string> effects;  // whole sentences; at least one
};

// What all the settings would be if one file held other bytes.
struct SettingsPreview {
    Settings settings;
    SettingsReading reading;  // of that file alone
};

// What settings do, in sentences for a volunteer. A value that is at its default gets none.
std::vector<std::string> effects_of(const Options& options);
std::vector<std::string> effects_of(const OwnOptions& options);
std::vector<std::string> effects_of(const AppConfig& config);
std::vector<std::string> effects_of(const AppInfo& info);
std::vector<std::string> effects_of(const Preferences& preferences);

// `name` is the file's own, such as "cc_config.xml". Fails if no settings file is called so.
Result<SettingsCheck> check_settings(std::string_view name, std::string_view bytes, const ProjectFacts& project = {});

// The name that a file with this root element should have; empty if there is none.
std::string_view settings_name_for(std::string_view bytes);

}  // namespace holdfast
