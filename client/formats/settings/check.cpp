#include "client/formats/settings/check.h"

#include "api/base/text.h"
#include "xml/reader.h"

namespace holdfast {
namespace {

template <class Record, class Reader>
SettingsCheck checked(Reader reader, const std::string& venue = {}) {
    Record record;
    SettingsCheck check{reader(record)};
    if (!check.reading.understood) {
        check.effects = {"Nothing in it is used."};
        return check;
    }
    check.effects = effects_of(record);
    if (!venue.empty())
        check.effects.push_back(fmt::format("The preferences for the location {} apply.", printable(venue)));
    if (check.effects.empty()) check.effects = {"It changes nothing."};
    return check;
}

}  // namespace

Result<SettingsCheck> check_settings(std::string_view name, std::string_view bytes, const ProjectFacts& project) {
    if (name == "cc_config.xml") return checked<Options>([&](auto& to) { return read_cc_config(bytes, to); });
    if (name == "holdfast.xml") return checked<OwnOptions>([&](auto& to) { return read_holdfast_xml(bytes, to); });
    if (name == "app_config.xml")
        return checked<AppConfig>([&](auto& to) { return read_app_config_of(project.apps, bytes, to); });
    if (name == "app_info.xml")
        return checked<AppInfo>([&](auto& to) { return read_app_info(bytes, to, project.on_disk); });
    if (name == "global_prefs_override.xml")
        return checked<Preferences>([&](auto& to) { return read_preferences_override(bytes, to); },
                                    venue_in_override(bytes));
    if (name == "global_prefs.xml")
        return checked<Preferences>([&](auto& to) { return read_global_preferences(bytes, "", to); });
    return fail("no settings file is called {}", printable(name));
}

std::string_view settings_name_for(std::string_view bytes) {
    const auto document = xml::Document::parse(decode_text(bytes));
    const std::string root = document ? to_lower(document->root().name()) : "";
    if (root == "global_preferences") return "global_prefs_override.xml";  // the other is written by servers
    for (const SettingsFileName& file : settings_file_names) {
        if (file.root == root) return file.name;
    }
    return {};
}

}  // namespace holdfast
