// Sets up a task's slot before its start. For the tasks that are next on a card it does so ahead of time, so that a
// card passes from one task to the next without a wait.
#pragma once

#include "client/core/engine/tasks/exit_handler.h"
#include "client/core/policy/schedule/plan.h"

namespace holdfast {

struct SlotPreparerDeps {
    TurnClock& clock_;
    IndexedState& state_;
    MessageLog& log_;
    Slots& slots_;
    ActiveTasks& active_tasks_;
    TaskLifecycle& lifecycle_;
    ExitHandler& exit_handler_;
};

class SlotPreparer : private SlotPreparerDeps {
public:
    explicit SlotPreparer(const SlotPreparerDeps& deps) : SlotPreparerDeps(deps) {}

    // Returns whether the slot is ready. If not, its preparation is under way or queued, and a plan follows it.
    bool prepare(TaskId id);
    void prefetch(const Snapshot& snapshot, const Plan& plan, const Forecast& forecast);

    void used(TaskId id) { prepared_.erase(id); }  // it has to be prepared again for the next run
    void prune();

    const std::set<TaskId>& copying() const { return copying_; }  // tasks with large files; no card waits for them

private:
    struct Slot {
        bool ready = false;
        std::vector<FileRef> programs;  // that it was given; app_info.xml can change them
    };

    bool is_slow_to_prepare(Task task) const;
    void prepared(TaskId id, const Prepared& result);
    bool misses_own_file(const Task& task, const std::vector<std::string>& missing) const;
    bool is_prefetch_current(const Snapshot& snapshot, const Plan& plan, const std::vector<TaskId>& running) const;

    std::map<TaskId, Slot> prepared_;
    std::set<TaskId> copying_;
    std::set<TaskId> queued_copies_;  // those of `copying_` that have yet to begin
    std::set<VersionId> checked_versions_;

    std::vector<TaskId> prefetched_;
    std::vector<TaskId> foreseen_;      // those, and the tasks that were on cards or next for them at the time; sorted
    std::vector<TaskId> prefetch_key_;  // all that the choice depended on
};

}  // namespace holdfast
