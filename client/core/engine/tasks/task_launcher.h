// Carries out a plan: prepares slots, starts processes, and pauses or stops those that must give way.
#pragma once

#include "client/core/engine/tasks/exit_handler.h"
#include "client/core/policy/schedule/plan.h"

namespace holdfast {

class TaskLauncher {
public:
    TaskLauncher(Context& context, ActiveTasks& active_tasks, DeviceHealth& device_health, TaskLifecycle& lifecycle,
                 ExitHandler& exit_handler);

    // Takes over what an earlier client left running, or left half given up.
    void resume();

    void carry_out(const Plan& plan);

    // Prepares slots ahead, so that a card passes from one task to the next without a wait.
    void prepare(const std::vector<TaskId>& tasks);

    // Brings the running tasks into line with the settings, over the next turns.
    void settings_changed() { refitting_ = true; }
    void apply_usage_changes();

private:
    enum class Slot { preparing, ready };

    void hold(const Plan::Hold& hold);
    bool is_slot_ready(TaskId id);
    bool is_slow_to_prepare(Task task) const;
    void prepared(TaskId id, const Prepared& result);
    bool misses_own_file(const Task& task, const std::vector<std::string>& missing) const;
    void try_launch(Run& run);
    void launch(Run& run, const CardView& view);

    Context& context_;
    ActiveTasks& active_tasks_;
    DeviceHealth& device_health_;
    TaskLifecycle& lifecycle_;
    ExitHandler& exit_handler_;
    bool refitting_ = false;
    std::map<TaskId, Slot> slots_;
    std::set<TaskId> passed_over_;  // those of Context::copying whose copies have yet to begin
    std::set<VersionId> checked_versions_;
    std::map<TaskId, std::vector<FileRef>> programs_;  // that each of those was given; app_info.xml can change them
};

}  // namespace holdfast
