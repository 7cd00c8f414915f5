// Checks on running tasks from outside: that each is on its own card, has not stalled, and keeps within its limits.
#pragma once

#include "client/core/engine/tasks/exit_handler.h"

namespace holdfast {

struct TaskWatchdogDeps {
    TurnClock& clock_;
    IndexedState& state_;
    const Settings& settings_;
    const TakeSnapshot& snapshot_;
    MessageLog& log_;
    Slots& slots_;
    Processes& processes_;
    Drivers& drivers_;
    ActiveTasks& active_tasks_;
    const DeviceHealth& device_health_;
    VersionStats& version_stats_;
    ExitHandler& exit_handler_;
};

class TaskWatchdog : private TaskWatchdogDeps {
public:
    explicit TaskWatchdog(const TaskWatchdogDeps& deps) : TaskWatchdogDeps(deps) {}

    // `changed` tells that more has happened than the passing of time, and the tasks' own progress.
    void step(bool changed, NextWake& next_wake);

private:
    std::optional<Seconds> inspect(ActiveTask& run);
    void measure_disk(const ActiveTask& run);
    Seconds time_allowed(const ActiveTask& run);
    bool check_limits(ActiveTask& run, Seconds elapsed);
    void locate(const ActiveTask& run, Callback<DeviceUse> done);
    void located(ActiveTask& run, const DeviceUse& where);
    std::optional<Seconds> check_stall(ActiveTask& run, Seconds elapsed);
    void conclude_stall_check(ActiveTask& run, const DeviceUse& where);
    bool is_card_in_trouble(const ActiveTask& run) const;
};

}  // namespace holdfast
