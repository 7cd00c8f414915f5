// What the routes for settings share.
#pragma once

#include "client/formats/settings/settings_access.h"
#include "client/rpc/json/call.h"

namespace holdfast::web {

std::vector<std::string> editable_paths(const Control& control);

// First what this machine's cards and CPUs would do, and then the effects that would begin and end.
std::vector<std::string> changes_under(const Control& control, const Settings& next);

// Where the settings ask for more cards than there are.
std::vector<SettingsProblem> card_problems(const Control& control, const Settings& settings);

Json problems_json(const std::vector<SettingsProblem>& problems);

}  // namespace holdfast::web
