#include "client/core/engine/host/host_activity.h"

#include <algorithm>

namespace holdfast {
namespace {

constexpr Seconds early_enough = 1s;  // so that polls which are nearly due share one wake-up

std::optional<Why> why_of(const std::optional<Reason>& reason) {
    return reason ? std::optional(reason->why) : std::nullopt;
}

}  // namespace

void HostActivity::step(NextWake& next_wake) {
    const Snapshot snapshot = snapshot_();
    const PollIntervals intervals = snapshot.quitting ? PollIntervals() : poll_intervals(snapshot, conditions_);
    forget_unwatched(intervals);
    poll(intervals, next_wake);
    has_seen_ &= intervals.input || intervals.power || intervals.load || intervals.programs;
    first_poll_pending_ = waiting_ && !has_seen_;
    if (update_reasons()) clock_.replan_now();  // what must be watched depends on whether the computer is in use
    next_wake.at(suspend_reasons_.review);
}

void HostActivity::forget_unwatched(const PollIntervals& intervals) {
    if (!intervals.input) conditions_.idle_for.reset(), polled_.input.reset();
    if (!intervals.power) conditions_.on_battery = false, polled_.power.reset();
    if (!intervals.programs) conditions_.programs.clear(), polled_.programs.reset();
    if (intervals.load) return;
    polled_.load.reset();
    cpu_.reset();
    load_ = {};
    conditions_.overload.reset();
}

void HostActivity::poll(const PollIntervals& intervals, NextWake& next_wake) {
    const MonoTime now = clock_.now().mono;
    const auto is_due = [&](std::optional<Seconds> gap, std::optional<MonoTime>& last) {
        if (!gap) return false;
        const bool due = !waiting_ && (!last || *last + *gap <= now + early_enough);
        if (due) last = now;
        // Even while an answer is awaited, since one that changes nothing brings no turn.
        next_wake.at(std::max(last.value_or(now) + *gap, now + early_enough));
        return due;
    };
    const Options& options = settings_.options;
    ActivityQuery query{.input = is_due(intervals.input, polled_.input),
                        .power = is_due(intervals.power, polled_.power),
                        .load = is_due(intervals.load, polled_.load),
                        .ignored_terminals = options.ignored_terminals};
    if (is_due(intervals.programs, polled_.programs)) {
        query.programs = options.exclusive_apps;
        query.programs.insert(query.programs.end(), options.exclusive_gpu_apps.begin(),
                              options.exclusive_gpu_apps.end());
    }
    if (!query.input && !query.power && !query.load && query.programs.empty()) return;
    waiting_ = true;
    machine_.read_activity(query, [this, query](const ActivityReading& activity) { take(query, activity); });
}

void HostActivity::take(const ActivityQuery& query, const ActivityReading& activity) {
    waiting_ = false;
    log_limits(query, activity);
    bool interval_changed = !std::exchange(has_seen_, true);
    if (query.input) {
        // Near the end of a period of use, the next poll is due sooner than the last answer made it.
        interval_changed |= suspend_reasons_.user_active || conditions_.idle_source != activity.idle_source;
        conditions_.idle_for = activity.idle_for;
        conditions_.idle_source = activity.idle_source;
    }
    if (query.power) conditions_.on_battery = activity.on_battery;
    if (!query.programs.empty()) conditions_.programs = activity.programs;
    if (query.load) {
        if (cpu_ && activity.cpu && activity.cpu->all > cpu_->all) {
            const double load = (activity.cpu->outside - cpu_->outside) / (activity.cpu->all - cpu_->all);
            load_.add(std::clamp(load, 0.0, 1.0), load_limit(snapshot_()));
        }
        cpu_ = activity.cpu;
        conditions_.overload = load_.overload();
    }
    if (update_reasons() || interval_changed) clock_.replan_now();
}

void HostActivity::log_limits(const ActivityQuery& query, const ActivityReading& activity) {
    if (query.input && std::exchange(told_source_, activity.idle_source) != activity.idle_source) {
        log_.write(activity.idle_for ? "Watching for keyboard and mouse input from " + activity.idle_source
                                     : "No desktop or terminal reports input, so the computer counts as "
                                       "not in use");
    }
    if (query.load && !activity.cpu && !std::exchange(told_no_load_, true))
        log_.write("The system does not report the load on its CPUs, so <suspend_cpu_usage> has no effect");
    if (activity.in_container && !std::exchange(told_container_, true)) {
        log_.write(
            "The client runs in a container. Input and programs outside it cannot be seen, so they do not "
            "count for the in-use preferences, <exclusive_app> or <exclusive_gpu_app>");
    }
}

bool HostActivity::update_reasons() {
    const Now now = clock_.now();
    const SuspendReasons before = std::exchange(
        suspend_reasons_, suspend_reasons_for(settings_, conditions_, now, machine_.utc_offset(now.wall)));
    const SuspendReasons& after = suspend_reasons_;
    const ClientRecord& client = state_.client();
    bool changed = before.user_active != after.user_active;
    const auto compare = [&](const char* subject, const ModeSetting& mode,
                             std::optional<Reason> SuspendReasons::* field) {
        if (why_of(before.*field) == why_of(after.*field)) return;
        changed = true;
        if (mode.at(now.mono) != RunMode::automatic) return;
        log_.write(after.*field ? fmt::format("{} is suspended: {}", subject, describe(*(after.*field), now.mono))
                                : fmt::format("{} is no longer suspended", subject));
    };
    compare("Computing", client.computing, &SuspendReasons::computing);
    if (!state_.devices().empty()) compare("GPU computing", client.gpus, &SuspendReasons::gpus);
    compare("Network use", client.network, &SuspendReasons::network);
    return changed;
}

}  // namespace holdfast
