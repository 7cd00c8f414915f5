#include "client/engine/traffic.h"

#include <algorithm>
#include <cmath>

#include "client/engine/ports/sites.h"

namespace holdfast {
namespace {

using namespace std::chrono_literals;

constexpr double day_seconds = 86400;
constexpr int days_always_kept = 30;

bool has_limit(const Preferences& preferences) {
    return preferences.daily_xfer_limit_mb > 0 && preferences.daily_xfer_period_days > 0;
}

}  // namespace

void meter_traffic(Context& context, Agenda& agenda) {
    const Preferences& preferences = context.settings.preferences;
    const Now now = context.now();
    const double local = unix_seconds(now.wall) + context.ports.machine.utc_offset(now.wall).count();
    const int today = static_cast<int>(local / day_seconds);
    if (const Traffic moved = context.ports.sites.take_traffic(); moved.up + moved.down > 0) {
        std::vector<Traffic>& days = context.ledger.edit_client().traffic;
        std::erase_if(days, [&](const Traffic& day) { return day.day > today; });
        if (days.empty() || days.back().day != today) days.push_back({today});
        days.back().up += moved.up;
        days.back().down += moved.down;
        if (std::ssize(days) > std::max(days_always_kept, preferences.daily_xfer_period_days)) days.erase(days.begin());
    }

    double bytes = 0;
    for (const Traffic& day : context.state().client.traffic) {
        if (day.day <= today && day.day > today - preferences.daily_xfer_period_days) bytes += day.up + day.down;
    }
    const bool spent = has_limit(preferences) && bytes >= preferences.daily_xfer_limit_mb * (1 << 20);
    if (spent != std::exchange(context.quota_spent, spent)) {
        context.say(spent ? fmt::format("Network use is paused: the limit is {:g} MB in {} days",
                                        preferences.daily_xfer_limit_mb, preferences.daily_xfer_period_days)
                          : "Network use is below its limit again");
    }
    if (spent) agenda.at(now.mono + Seconds(day_seconds - std::fmod(local, day_seconds)) + 1s);
}

void watch_traffic(const Context& context, bool transferring, Agenda& agenda) {
    if (transferring && has_limit(context.settings.preferences)) agenda.at(context.now().mono + 1s);
}

}  // namespace holdfast
