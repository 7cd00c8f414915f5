// Carries out a plan: sets up tasks' slots, starts them once their slots and cards are ready, and pauses or stops those
// that are preempted or suspended. adapters/supervision/task_start.h makes the process.
#pragma once

#include "client/core/engine/tasks/exit_handler.h"
#include "client/core/policy/schedule/plan.h"

namespace holdfast {

struct TaskLauncherDeps {
    EngineClock& clock_;
    IndexedState& state_;
    const TakeSnapshot& snapshot_;
    MessageLog& log_;
    StateSaver& saver_;
    Slots& slots_;
    ActiveTasks& active_tasks_;
    DeviceHealth& device_health_;
    VersionStats& version_stats_;
    SuspectTaskTrials& trials_;
    TaskLifecycle& lifecycle_;
    ExitHandler& exit_handler_;
};

class TaskLauncher : private TaskLauncherDeps {
public:
    explicit TaskLauncher(const TaskLauncherDeps& deps) : TaskLauncherDeps(deps) {}

    // Takes over what an earlier client left running, or left half given up.
    void adopt_tasks();

    void carry_out(const Plan& plan);

    // Sets up the slots of the tasks that are next on a card, so that it passes from one to the next without a wait.
    void prefetch(const Snapshot& snapshot, const Plan& plan, const Forecast& forecast);
    const std::set<TaskId>& copying() const { return copying_; }  // tasks with large files; no card waits for them

    // Brings the running tasks into line with the settings, over the next turns.
    void settings_changed() { usage_changing_ = true; }
    void apply_usage_changes();

private:
    struct Slot {
        bool ready = false;
        std::vector<FileRef> programs;  // that it was given; app_info.xml can change them
    };

    void stop(const Plan::Stop& order);
    void try_launch(ActiveTask& run);
    void launch(ActiveTask& run, const CardView& view);

    // Returns whether the slot is ready. If not, its preparation is under way or queued, and a plan follows it.
    bool prepare_slot(TaskId id);
    bool is_slow_to_prepare(Task task) const;
    void slot_prepared(TaskId id, const Prepared& result);
    bool misses_own_file(const Task& task, const std::vector<std::string>& missing) const;
    bool is_prefetch_current(const Snapshot& snapshot, const Plan& plan, const std::vector<TaskId>& running) const;

    bool usage_changing_ = false;
    std::map<TaskId, Slot> prepared_;
    std::set<TaskId> copying_;
    std::set<TaskId> queued_copies_;  // those of `copying_` that have yet to begin
    std::set<VersionId> checked_versions_;

    std::vector<TaskId> prefetched_;
    std::vector<TaskId> foreseen_;      // those, and the tasks that were on cards or next for them at the time; sorted
    std::vector<TaskId> prefetch_key_;  // all that the choice depended on
};

}  // namespace holdfast
