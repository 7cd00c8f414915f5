// Looks at the computer's user, battery, load and programs, as often as the preferences need and no more.
#pragma once

#include "client/core/engine/context.h"

namespace holdfast {

class Lookout {
public:
    explicit Lookout(Context& context) : context_(context) {}

    // Brings Context::yielding up to date.
    void step(Agenda& agenda);

    // What was seen may no longer answer what is asked.
    void settings_changed() { asked_ = {}; }

private:
    struct Asked {
        std::optional<MonoTime> input;
        std::optional<MonoTime> power;
        std::optional<MonoTime> load;
        std::optional<MonoTime> programs;
    };

    void forget_unwatched(const Cadence& cadence);
    void ask(const Cadence& cadence, Agenda& agenda);
    void take(const Senses& senses, const Sensed& sensed);
    void tell_limits(const Senses& senses, const Sensed& sensed);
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
