// Looks at the computer's user, battery, load and programs, as often as the preferences need and no more.
#pragma once

#include "client/core/engine/context.h"

namespace holdfast {

class HostActivity {
public:
    explicit HostActivity(Context& context) : context_(context) {}

    // Brings Context::yielding up to date.
    void step(NextWake& next_wake);

    // What was seen may no longer answer what is asked.
    void settings_changed() { asked_ = {}; }

private:
    struct Asked {
        std::optional<MonoTime> input;
        std::optional<MonoTime> power;
        std::optional<MonoTime> load;
        std::optional<MonoTime> programs;
    };

    void forget_unwatched(const PollIntervals& intervals);
    void ask(const PollIntervals& intervals, NextWake& next_wake);
    void take(const ActivityQuery& query, const ActivityReading& activity);
    void tell_limits(const ActivityQuery& query, const ActivityReading& activity);
    bool judge();  // whether anything changed

    Context& context_;
    Conditions conditions_;
    Asked asked_;  // when each was last asked about
    bool waiting_ = false;
    bool has_seen_ = false;
    std::optional<CpuTimes> cpu_;
    LoadTrend load_;
    std::optional<std::string> told_source_;
    bool told_container_ = false;
    bool told_no_load_ = false;
};

}  // namespace holdfast
