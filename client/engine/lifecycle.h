// Moves tasks from stage to stage as their files come and go, and lets go of what is no longer needed.
#pragma once

#include "client/engine/transfers.h"

namespace holdfast {

class Lifecycle {
public:
    explicit Lifecycle(Context& context);

    Transfers& transfers() { return transfers_; }
    const Transfers& transfers() const { return transfers_; }

    void resume();  // after loading

    // Puts a task that has no process into the stage that its files call for, and asks for those that it lacks.
    void advance(TaskId id);

    // Its computing is over, and the slot holds nothing that is still needed.
    void conclude(TaskId id, Outcome outcome, const std::vector<CollectedFile>& outputs = {});

    void forget(TaskId id);
    void drop_if_unused(ProjectId project, std::string_view file_name);
    void drop_old_versions(ProjectId project);

    // Completes a reset or a detach, once the project has no task left.
    void finish_leaving(ProjectId project);

    SlotPlan slot_plan(const Task& task) const;

private:
    void file_settled(FileId id);
    void advance_downloads(const Task& task);
    void advance_uploads(const Task& task);
    void drop(VersionId id);
    void release_slot(const Task& task);

    Context& context_;
    Transfers transfers_;
    std::map<FileId, std::set<TaskId>> waiters_;
};

}  // namespace holdfast
