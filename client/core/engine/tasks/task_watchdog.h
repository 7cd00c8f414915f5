// Checks on running tasks from outside: that each is on its own card, is not stuck, and keeps within its limits.
#pragma once

#include "client/core/engine/tasks/exit_handler.h"

namespace holdfast {

class Inspector {
public:
    Inspector(Context& context, Vigils& vigils, Fleet& fleet, Lifecycle& lifecycle, Aftermath& aftermath);

    // `changed` tells that more has happened than the passing of time, and the tasks' own progress.
    void step(bool changed, Agenda& agenda);

private:
    struct Examination {
        Seconds from{};  // elapsed time
        Seconds cpu{};
        bool asked = false;
    };

    // Times are the task's elapsed time, so that a pause counts for nothing.
    struct Round {
        std::int64_t serial = 0;
        Seconds next_location{};
        Seconds location_gap{};
        Seconds next_memory{};
        Seconds memory_gap{};
        Seconds next_disk{};
        Seconds quiet_until{};  // after a warning
        std::optional<Examination> examination;
        Seconds next_silence{};  // it cannot count as stalled before then, unless something changes
    };

    std::optional<Seconds> inspect(Run& run, Round& round);
    void measure(const Run& run);
    Seconds time_allowed(const Run& run);
    bool check_limits(Run& run, Round& round, Seconds elapsed);
    void locate(const Run& run, Done<Whereabouts> done);
    void located(Run& run, const Whereabouts& where);
    std::optional<Seconds> check_silence(Run& run, Round& round, Seconds elapsed);
    void judge_silence(Run& run, const Whereabouts& where);
    bool is_card_in_trouble(const Run& run);

    Context& context_;
    Vigils& vigils_;
    Fleet& fleet_;
    Lifecycle& lifecycle_;
    Aftermath& aftermath_;
    std::map<TaskId, Round> rounds_;
};

}  // namespace holdfast
