// Follows each run from its start to its end, by what its processes say and by checks from outside.
#pragma once

#include "client/core/engine/host/disk_usage.h"
#include "client/core/engine/tasks/exit_handler.h"
#include "client/core/policy/schedule/plan.h"

namespace holdfast {

struct TaskMonitorDeps {
    EngineClock& clock_;
    IndexedState& state_;
    const Settings& settings_;
    const TakeSnapshot& snapshot_;
    MessageLog& log_;
    Slots& slots_;
    Processes& processes_;
    Drivers& drivers_;
    ActiveTasks& active_tasks_;
    DiskUsage& disk_usage_;
    DeviceHealth& device_health_;
    VersionStats& version_stats_;
    const SuspectTaskTrials& trials_;
    ExitHandler& exit_handler_;
};

class TaskMonitor final : private Processes::Listener, private TaskMonitorDeps {
public:
    explicit TaskMonitor(const TaskMonitorDeps& deps) : TaskMonitorDeps(deps) { processes_.listen(*this); }

    // Deals with processes that outstay a handover, an order or a kill.
    void enforce_timeouts(NextWake& next_wake);

    // `changed` tells that more has happened than the passing of time, and the tasks' own progress.
    void check_runs(bool changed, NextWake& next_wake);

    // By the rules of policy/deadlines.h. The last plan says why tasks wait.
    void abort_overdue(const Plan& plan, NextWake& next_wake);

private:
    // In process_events.cpp.
    void process_started(TaskId id, int pid) override;
    void process_status(TaskId id, const AppStatus& status) override;
    void process_finishing(TaskId id) override;
    void process_wrote_finish_file(TaskId id) override;
    void process_opened_card(TaskId id) override;
    void process_lingering(TaskId id) override;
    void process_unresponsive(TaskId id) override;
    void process_ended(TaskId id, const ProcessEnd& end) override;
    void card_wanted(const DeviceId& card, bool wanted) override;
    bool has_handed_over(const ActiveTask& run) const;
    void take_back_cards(ActiveTask& run);
    void declare_stuck(ActiveTask& run);

    // In task_watchdog.cpp.
    std::optional<Seconds> inspect(ActiveTask& run);
    void measure_disk(const ActiveTask& run);
    Seconds time_allowed(const ActiveTask& run);
    bool check_limits(ActiveTask& run, Seconds elapsed);
    void locate(const ActiveTask& run, Callback<DeviceUse> done);
    void located(ActiveTask& run, const DeviceUse& where);
    std::optional<Seconds> check_stall(ActiveTask& run, Seconds elapsed);
    void conclude_stall_check(ActiveTask& run, const DeviceUse& where);
    bool is_card_in_trouble(const ActiveTask& run) const;

    std::map<TaskId, Seconds> arrivals_;  // the last task of each batch, and the uptime at which it was first seen
};

}  // namespace holdfast
