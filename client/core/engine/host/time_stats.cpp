#include "client/core/engine/host/time_stats.h"

#include <algorithm>
#include <cmath>

#include "client/core/policy/schedule/suspend_rules.h"

namespace holdfast {
namespace {

constexpr Seconds memory = 10 * 24h;           // as BOINC's, for which servers are tuned
constexpr Seconds longest_absence = 14 * 24h;  // more is a clock that was set, or says nothing of the coming days

void blend(double& average, double value, Seconds time) {
    if (time > 0s) average = value + (average - value) * std::exp(-time / memory);
}

}  // namespace

TimeStats::TimeStats(const TimeStatsDeps& deps) : TimeStatsDeps(deps) {
    const Seconds absence = clock_.started().wall - now_.measured;
    if (absence < longest_absence) blend(now_.on, 0, absence);
    now_.measured = clock_.started().wall;
    if (now_.first_started == WallTime()) now_.first_started = clock_.started().wall;
    now_.previous_uptime = std::exchange(now_.uptime, {});
    now_.session_active = now_.session_gpu_active = {};
    state_.edit_client().availability = now_;
}

void TimeStats::step(NextWake& next_wake) {
    const Snapshot snapshot = snapshot_();
    const MonoTime now = snapshot.now.mono;
    const Seconds passed = now - std::exchange(counted_, now);
    blend(now_.on, 1, passed);
    blend(now_.active, cpu_share_, passed);
    blend(now_.gpu_active, gpu_share_, passed);
    blend(now_.cpu_and_network, network_allowed_ ? cpu_share_ : 0, passed);
    now_.total += passed;
    for (Seconds* sum : {&now_.total_active, &now_.session_active}) *sum += cpu_share_ > 0 ? passed : 0s;
    for (Seconds* sum : {&now_.total_gpu_active, &now_.session_gpu_active}) *sum += gpu_share_ > 0 ? passed : 0s;
    now_.uptime = std::max(snapshot.now.wall - clock_.started().wall, Seconds());
    const Seconds slept = clock_.time_asleep() - asleep_;
    if (slept >= 1s) {
        if (slept < longest_absence) blend(now_.on, 0, slept);
        asleep_ += slept;
    }
    now_.measured = snapshot.now.wall;
    cpu_share_ = snapshot.computing_stopped ? 0 : duty_cycle(snapshot);
    gpu_share_ = snapshot.gpus_stopped ? 0 : cpu_share_;
    network_allowed_ = !snapshot.network_stopped;

    if (now - saved_ >= std::clamp<Seconds>((now - clock_.started().mono) / 4, 1s, 10min) || snapshot.quitting) {
        saved_ = now;
        state_.edit_client().availability = now_;
    }
    next_wake.at(saved_ + 1h);  // or a power cut would turn idle days into absent ones
}

}  // namespace holdfast
