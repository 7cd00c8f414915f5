// Polls the computer's input, battery, load and programs, as often as the preferences need and no more.
#pragma once

#include "client/core/engine/message_log.h"
#include "client/core/policy/schedule/suspend_rules.h"

namespace holdfast {

struct HostActivityDeps {
    EngineClock& clock_;
    const IndexedState& state_;
    const Settings& settings_;
    const TakeSnapshot& snapshot_;
    MessageLog& log_;
    Machine& machine_;
};

class HostActivity : private HostActivityDeps {
public:
    explicit HostActivity(const HostActivityDeps& deps) : HostActivityDeps(deps) {}

    const SuspendReasons& suspend_reasons() const { return suspend_reasons_; }

    // While it is, nothing tells whether the preferences let a task start.
    bool is_first_poll_pending() const { return first_poll_pending_; }

    void step(NextWake& next_wake);

    // What was seen may no longer answer what is asked.
    void settings_changed() { polled_ = {}; }

private:
    struct LastPolls {
        std::optional<MonoTime> input;
        std::optional<MonoTime> power;
        std::optional<MonoTime> load;
        std::optional<MonoTime> programs;
    };

    void forget_unwatched(const PollIntervals& intervals);
    void poll(const PollIntervals& intervals, NextWake& next_wake);
    void take(const ActivityQuery& query, const ActivityReading& activity);
    void log_limits(const ActivityQuery& query, const ActivityReading& activity);
    bool update_reasons();  // returns whether anything changed

    SuspendReasons suspend_reasons_;
    bool first_poll_pending_ = false;
    Conditions conditions_;
    LastPolls polled_;
    bool waiting_ = false;
    bool has_seen_ = false;
    std::optional<CpuTimes> cpu_;
    LoadTrend load_;
    std::optional<std::string> told_source_;
    bool told_container_ = false;
    bool told_no_load_ = false;
};

}  // namespace holdfast
