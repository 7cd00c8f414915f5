// The names of the settings files, and their root elements.
#pragma once

#include "client/core/model/project.h"

namespace holdfast {

struct SettingsFileName {
    std::string_view name;
    std::string_view root;
};

inline constexpr SettingsFileName settings_file_names[] = {
    {"cc_config.xml", "cc_config"},
    {"holdfast.xml", "holdfast"},
    {"global_prefs.xml", "global_preferences"},
    {"global_prefs_override.xml", "global_preferences"},
    {"app_config.xml", "app_config"},  // this and the next belong in a project's directory
    {"app_info.xml", "app_info"},
};

// The path may have directories before the name. Empty if no settings file has that name.
inline std::string_view root_element_of(std::string_view path) {
    for (const auto& [name, root] : settings_file_names) {
        if (name == path.substr(path.rfind('/') + 1)) return root;
    }
    return {};
}

inline bool is_settings_name(std::string_view name) {
    return !root_element_of(name).empty();
}

// Within the data directory.
inline std::string app_config_path(const Project& project) {
    return "projects/" + directory_name(project.url) + "/app_config.xml";
}

}  // namespace holdfast
