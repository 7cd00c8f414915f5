// Every settings file. Its root decides which it is taken for, or else its length.
#include <array>

#include "client/formats/settings/check.h"
#include "client/formats/settings/writer.h"
#include "tests/fuzz/target.h"

namespace holdfast::fuzz {
namespace {

std::string as_cc_config(const Options& options) {
    xml::Writer out;
    out.open("cc_config");
    out.open("options");
    write_options(out, options);
    return out.take();
}

// A manager shows the options and sends them back. That must not add mistakes to the file.
void check_return_through_manager(std::string_view bytes) {
    Options options;
    if (!read_cc_config(bytes, options).understood) return;
    const std::string shown = as_cc_config(options);
    require_well_formed(shown);
    Options returned;
    require(read_cc_config(shown, returned).understood, "written options can be read", shown);
    require(returned.exclusions.size() == options.exclusions.size(), "no exclusion is lost", shown);
}

void check(std::string_view name, std::string_view bytes) {
    const auto on_disk = [](const std::string& file) { return static_cast<OnDisk>(file.size() % 3); };
    const SettingsCheck result = check_settings(name, bytes, {on_disk, {"uppercase", "sieve"}}).value();
    require(!result.effects.empty(), "a file's effect is told");
    require(result.reading.understood || !result.reading.problems.empty(), "a refusal has a reason");
    for (const SettingsProblem& problem : result.reading.problems) require_one_line(describe(problem));
    for (const std::string& effect : result.effects) require_one_line(effect);
}

}  // namespace

void try_input(std::string_view bytes) {
    constexpr std::array<std::string_view, 5> names{"cc_config.xml", "holdfast.xml", "app_config.xml", "app_info.xml",
                                                    "global_prefs_override.xml"};
    std::string_view name = settings_name_for(bytes);
    if (name.empty()) name = names[bytes.size() % names.size()];
    check(name, bytes);
    if (name == "cc_config.xml") check_return_through_manager(bytes);
    if (name != "global_prefs_override.xml") return;
    check("global_prefs.xml", bytes);
    Preferences preferences;
    const SettingsReading reading = read_global_preferences(bytes, "work", preferences);
    for (const SettingsProblem& problem : reading.problems) require_one_line(describe(problem));
}

}  // namespace holdfast::fuzz
