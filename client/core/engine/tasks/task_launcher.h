// Carries out a plan: starts tasks once their slots and cards are ready, and pauses or stops those that are preempted
// or suspended.
#pragma once

#include "client/core/engine/tasks/slot_preparer.h"

namespace holdfast {

struct TaskLauncherDeps {
    IndexedState& state_;
    const TakeSnapshot& snapshot_;
    MessageLog& log_;
    StateSaver& saver_;
    ActiveTasks& active_tasks_;
    DeviceHealth& device_health_;
    VersionStats& version_stats_;
    DriverResetTrials& trials_;
    ExitHandler& exit_handler_;
    SlotPreparer& slot_preparer_;
};

class TaskLauncher : private TaskLauncherDeps {
public:
    explicit TaskLauncher(const TaskLauncherDeps& deps) : TaskLauncherDeps(deps) {}

    // Takes over what an earlier client left running, or left half given up.
    void adopt_tasks();

    void carry_out(const Plan& plan);

    // Brings the running tasks into line with the settings, over the next turns.
    void settings_changed() { usage_changing_ = true; }
    void apply_usage_changes();

private:
    void stop(const Plan::Stop& order);
    void try_launch(ActiveTask& run);
    void launch(ActiveTask& run, const CardView& view);

    bool usage_changing_ = false;
};

}  // namespace holdfast
