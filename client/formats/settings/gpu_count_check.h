// Settings that ask for more cards for one task than the host has, and so would leave its tasks waiting for good.
#pragma once

#include <map>
#include <vector>

#include "client/formats/settings/reader.h"

namespace holdfast {

using CardCounts = std::map<Resource, int>;

inline constexpr std::string_view tasks_never_start = "Those tasks can never start.";  // how each message ends

// Each is empty on a host with no cards, where the file may be meant for another. The problems name no file.
std::vector<SettingsProblem> excess_card_demands(const AppConfig& config, const CardCounts& cards);
std::vector<SettingsProblem> excess_card_demands(const AppInfo& info, const CardCounts& cards);

}  // namespace holdfast
