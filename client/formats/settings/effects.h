// What settings do, in sentences for a volunteer. A value that is at its default gets none.
#pragma once

#include <string>
#include <vector>

#include "client/core/model/settings.h"

namespace holdfast {

std::vector<std::string> effects_of(const Options& options);
std::vector<std::string> effects_of(const OwnOptions& options);
std::vector<std::string> effects_of(const AppConfig& config);
std::vector<std::string> effects_of(const AppInfo& info);
std::vector<std::string> effects_of(const Preferences& preferences);

}  // namespace holdfast
