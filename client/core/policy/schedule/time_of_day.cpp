// The hours of the week in which the preferences allow computing, and network use.
#include <algorithm>
#include <array>
#include <cmath>

#include "client/core/policy/schedule/suspend_rules.h"

namespace holdfast {
namespace {

constexpr int epoch_weekday = 4;  // a Thursday

// As in BOINC, a window that spans midnight allows the start and the end of its own day.
bool allows(const Hours& window, double hour) {
    if (window.start == window.end) return true;
    return window.start < window.end ? hour >= window.start && hour < window.end
                                     : hour >= window.start || hour < window.end;
}

HoursNow hours_at(const Hours& general, const std::vector<DayPreferences>& days,
                  std::optional<Hours> DayPreferences::* special, WallTime local) {
    if (general.start == general.end && days.empty()) return {};
    std::array<Hours, 7> week;
    week.fill(general);
    for (const DayPreferences& day : days) week.at(day.day) = (day.*special).value_or(week.at(day.day));

    const double since_epoch = std::max(0.0, unix_seconds(local)) / 3600;
    const auto today = static_cast<std::size_t>(since_epoch / 24) + epoch_weekday;
    const double hour = std::fmod(since_epoch, 24);
    HoursNow result{true, allows(week[today % 7], hour)};
    for (std::size_t ahead = 0; ahead <= 7; ++ahead) {
        const Hours& window = week[(today + ahead) % 7];
        for (const double edge : {0.0, std::min(window.start, window.end), std::max(window.start, window.end)}) {
            const double wait = static_cast<double>(ahead) * 24 + edge - hour;
            if (wait <= 0 || edge >= 24 || allows(window, edge) == result.allowed) continue;
            result.changes_in = Seconds(wait * 3600);
            return result;
        }
    }
    return result;
}

}  // namespace

HoursNow computing_hours(const Preferences& preferences, WallTime local) {
    return hours_at(preferences.computing_hours, preferences.days, &DayPreferences::computing, local);
}

HoursNow network_hours(const Preferences& preferences, WallTime local) {
    return hours_at(preferences.network_hours, preferences.days, &DayPreferences::network, local);
}

}  // namespace holdfast
