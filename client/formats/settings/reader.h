// Reads cc_config.xml, holdfast.xml, app_config.xml and the preferences as people write them; app_info.h reads the
// other file. docs/reference/settings.md gives the rules.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "api/base/result.h"
#include "client/core/model/settings.h"

namespace holdfast {

inline constexpr std::size_t largest_settings_file = 1 << 20;

struct SettingsProblem {
    enum class Kind {
        mistake,    // something was repaired or skipped
        no_effect,  // a stock setting that Holdfast does not act on
        advice,     // it is read as written, which may not be what was meant
    };

    std::string file;
    int line = 0;  // 0: the whole file
    std::string message;
    Kind kind = Kind::mistake;

    bool operator==(const SettingsProblem&) const = default;
};

std::string describe(const SettingsProblem& problem);  // "cc_config.xml, line 3: …"

struct SettingsReading {
    bool understood = true;  // if not, nothing was changed
    std::vector<SettingsProblem> problems;
    bool whole = true;  // if not, it stops before its last closing tag, as one does that is still being written
};

// Each changes only what the file names, and adds to lists.
SettingsReading read_cc_config(std::string_view bytes, Options& options);
SettingsReading read_holdfast_xml(std::string_view bytes, OwnOptions& options);
SettingsReading read_app_config(std::string_view bytes, AppConfig& config);
SettingsReading read_preferences_override(std::string_view bytes, Preferences& preferences);

// Also points out applications that are not among `apps`, unless there are none.
SettingsReading read_app_config_of(const std::vector<std::string>& apps, std::string_view bytes, AppConfig& config);

// global_prefs.xml replaces all the preferences, by its <venue> of that name if it has one.
SettingsReading read_global_preferences(std::string_view bytes, std::string_view venue, Preferences& preferences);
std::string venue_in_override(std::string_view bytes);

// The one that the override names, or else the one that the client noted in global_prefs.xml.
std::string venue_in_force(std::string_view override_bytes, std::string_view global_bytes);

// An option of cc_config.xml or holdfast.xml, as a command-line flag.
struct SettingFlag {
    std::string_view name;
    bool takes_value = false;
    std::string_view meaning;  // empty: it is accepted, and has no effect
};

std::vector<SettingFlag> setting_flags();
Status apply_flag(Settings& settings, std::string_view name, std::string_view value = "1");

}  // namespace holdfast
