// Checks on running tasks from outside: that each is on its own card, is not stuck, and keeps within its limits.
#pragma once

#include "client/core/engine/tasks/exit_handler.h"

namespace holdfast {

class TaskWatchdog {
public:
    TaskWatchdog(Context& context, ActiveTasks& active_tasks, DeviceHealth& device_health, TaskLifecycle& lifecycle,
                 ExitHandler& exit_handler);

    // `changed` tells that more has happened than the passing of time, and the tasks' own progress.
    void step(bool changed, NextWake& next_wake);

private:
    struct Examination {
        Seconds from{};  // elapsed time
        Seconds cpu{};
        bool asked = false;
    };

    // Times are the task's elapsed time, so that a pause counts for nothing.
    struct Schedule {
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

    std::optional<Seconds> inspect(Run& run, Schedule& round);
    void measure(const Run& run);
    Seconds time_allowed(const Run& run);
    bool check_limits(Run& run, Schedule& round, Seconds elapsed);
    void locate(const Run& run, Callback<DeviceUse> done);
    void located(Run& run, const DeviceUse& where);
    std::optional<Seconds> check_silence(Run& run, Schedule& round, Seconds elapsed);
    void judge_silence(Run& run, const DeviceUse& where);
    bool is_card_in_trouble(const Run& run);

    Context& context_;
    ActiveTasks& active_tasks_;
    DeviceHealth& device_health_;
    TaskLifecycle& lifecycle_;
    ExitHandler& exit_handler_;
    std::map<TaskId, Schedule> schedules_;
};

}  // namespace holdfast
