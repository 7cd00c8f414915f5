#include "client/formats/settings/gpu_count_check.h"

#include <algorithm>
#include <cmath>

namespace holdfast {
namespace {

void check_demand(std::string_view setting, double wanted, std::string_view app, int there,
                  std::vector<SettingsProblem>& problems) {
    if (there == 0 || wanted <= there) return;
    problems.push_back({.message = fmt::format("<{}> asks for {:g} cards at once for each task of {}, and this host "
                                               "has {} of one vendor. {}",
                                               setting, std::ceil(wanted), app, there, tasks_never_start)});
}

}  // namespace

std::vector<SettingsProblem> excess_card_demands(const AppConfig& config, const CardCounts& cards) {
    int most = 0;
    for (const auto& [resource, count] : cards) most = std::max(most, count);
    std::vector<SettingsProblem> problems;
    for (const AppConfig::App& app : config.apps) check_demand("gpu_usage", app.gpu_usage, app.name, most, problems);
    for (const AppConfig::Version& version : config.versions)
        check_demand("ngpus", version.ngpus, version.app_name, most, problems);
    return problems;
}

std::vector<SettingsProblem> excess_card_demands(const AppInfo& info, const CardCounts& cards) {
    std::vector<SettingsProblem> problems;
    for (const AppInfo::Version& version : info.versions) {
        const auto there = cards.find(version.spec.usage.resource);
        if (there != cards.end())
            check_demand("count", version.spec.usage.cards, version.spec.key.app, there->second, problems);
    }
    return problems;
}

}  // namespace holdfast
