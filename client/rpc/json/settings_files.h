// The settings files that the API may read and write, and the routes that treat them as text.
#pragma once

#include "client/formats/settings/check.h"
#include "client/rpc/json/call.h"

namespace holdfast::web {

std::vector<std::string> editable_paths(const Control& control);

Result<std::string> read_settings_text(const Call& call, const std::string& path);  // empty if there is no such file
Status write_settings_text(const Call& call, const std::string& path, const std::string& text);

// First what this machine's cards and CPUs would do, and then the effects that would begin and end.
std::vector<std::string> changes_under(const Control& control, const Settings& next);

// Where the settings ask for more cards than there are.
std::vector<SettingsProblem> card_problems(const Control& control, const Settings& settings);

Json problems_json(const std::vector<SettingsProblem>& problems);

}  // namespace holdfast::web
