#include "client/core/engine/host/net_stats.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "client/core/ports/web_rpc.h"

namespace holdfast {
namespace {

using namespace std::chrono_literals;

constexpr double day_seconds = 86400;
constexpr int days_always_kept = 30;

bool has_limit(const Preferences& preferences) {
    return preferences.daily_xfer_limit_mb > 0 && preferences.daily_xfer_period_days > 0;
}

double local_seconds(const Context& context) {
    const WallTime now = context.now().wall;
    return unix_seconds(now) + context.ports.machine.utc_offset(now).count();
}

}  // namespace

RecentTraffic recent_traffic(const Context& context) {
    RecentTraffic sum{context.settings.preferences.daily_xfer_period_days};
    const int today = static_cast<int>(local_seconds(context) / day_seconds);
    for (const Traffic& day : context.state().client.traffic) {
        if (day.day > today || day.day <= today - sum.days) continue;
        sum.up += day.up;
        sum.down += day.down;
    }
    return sum;
}

void record_transfer(Context& context, const TransferEnd& end, bool upload) {
    constexpr Seconds half_life = 7 * 24h;
    if (end.how != TransferEnd::How::done || end.moved_bytes <= 0 || end.elapsed <= 0s) return;
    NetStats& stats = context.indexed.edit_client().net_stats;
    TransferRate& rate = upload ? stats.up : stats.down;
    // A small file shows the delay of the line more than its speed.
    const double weight = rate.speed > 0 ? std::clamp(end.moved_bytes / 20e6, 0.01, 0.5) : 1;
    rate.speed += weight * (end.moved_bytes / end.elapsed.count() - rate.speed);
    const WallTime now = context.now().wall;
    const Seconds age = std::max(now - std::exchange(rate.averaged, now), Seconds());
    rate.average = rate.average * std::exp2(-age / half_life) + end.moved_bytes * std::numbers::ln2 * (24h / half_life);
}

void meter_traffic(Context& context, NextWake& next_wake) {
    const Preferences& preferences = context.settings.preferences;
    const Now now = context.now();
    const double local = local_seconds(context);
    const int today = static_cast<int>(local / day_seconds);
    if (const Traffic moved = context.ports.web_rpc.take_traffic(); moved.up + moved.down > 0) {
        std::vector<Traffic>& days = context.indexed.edit_client().traffic;
        std::erase_if(days, [&](const Traffic& day) { return day.day > today; });
        if (days.empty() || days.back().day != today) days.push_back({today});
        days.back().up += moved.up;
        days.back().down += moved.down;
        if (std::ssize(days) > std::max(days_always_kept, preferences.daily_xfer_period_days)) days.erase(days.begin());
    }

    const RecentTraffic recent = recent_traffic(context);
    const bool spent = has_limit(preferences) && recent.up + recent.down >= preferences.daily_xfer_limit_mb * (1 << 20);
    if (spent != std::exchange(context.quota_spent, spent)) {
        context.log(spent ? fmt::format("Network use is paused: the limit is {:g} MB in {} days",
                                        preferences.daily_xfer_limit_mb, preferences.daily_xfer_period_days)
                          : "Network use is below its limit again");
    }
    if (spent) next_wake.at(now.mono + Seconds(day_seconds - std::fmod(local, day_seconds)) + 1s);
}

void watch_traffic(const Context& context, bool transferring, NextWake& next_wake) {
    if (transferring && has_limit(context.settings.preferences)) next_wake.at(context.now().mono + 1s);
}

}  // namespace holdfast
