// The part of TaskLifecycle that uploads an output while its task still runs (boinc_upload_file).
#include <algorithm>

#include "client/core/engine/tasks/task_lifecycle.h"

namespace holdfast {

void TaskLifecycle::upload_early(TaskId id, const std::string& slot_name) {
    const Task& task = state_.task(id);
    if (!task.slot || task.outcome) return;
    SlotPlan plan = slot_plan(state_, task);
    std::erase_if(plan.outputs, [&](const SlotFile& output) { return output.ref.slot_name() != slot_name; });
    if (plan.outputs.empty() || plan.outputs.front().spec.upload_urls.empty()) {
        return answer_early(task, slot_name, exit_code::output_absent);
    }
    const File& file = *state_.find_file(task.project, plan.outputs.front().spec.name);
    // A task that went back to a checkpoint asks again.
    if (file.state == FileState::uploaded || file.state == FileState::failed) return settle_early(task, file);
    if (file.state == FileState::to_upload) return;
    slots_.collect(plan, {}, [this, id, slot_name](const Result<Collected>& found) {
        if (state_.tasks().contains(id)) begin_early(state_.task(id), slot_name, found);
    });
}

void TaskLifecycle::begin_early(const Task& task, const std::string& slot_name, const Result<Collected>& found) {
    if (task.outcome) return;
    if (!found || found->outputs.empty() || snapshot_().disk_state == DiskState::full) {
        const bool faulty = found && !found->faults.empty();
        return answer_early(task, slot_name, faulty ? found->faults.front().code : exit_code::output_absent);
    }
    const CollectedFile& output = found->outputs.front();
    File& file = state_.edit(state_.find_file(task.project, output.name)->id);
    if (file.state != FileState::absent) return;
    file.spec.bytes = output.bytes;
    file.spec.md5 = output.md5;
    file.state = FileState::to_upload;
    saver_.after_save([this, id = task.id] {
        if (state_.tasks().contains(id)) resume_early(state_.task(id));
        clock_.replan_now();
    });
}

void TaskLifecycle::resume_early(const Task& task) {
    for (const FileRef& ref : task.spec.outputs) {
        const File* file = state_.find_file(task.project, ref.file_name);
        if (!file || file->state != FileState::to_upload) continue;
        early_[file->id] = task.id;
        transfers_.upload(file->id, task.attempts.uploaded_before);
    }
}

void TaskLifecycle::settle_early(const Task& task, const File& file) {
    const auto ref = std::ranges::find_if(task.spec.outputs,
                                          [&](const FileRef& output) { return output.file_name == file.spec.name; });
    const bool sent = file.state == FileState::uploaded;
    answer_early(task, ref->slot_name(), sent ? 0 : exit_code::upload_failed);
    if (!sent || file.spec.sticky) return;
    // Projects that upload as they go count on the space coming back.
    saver_.after_save([this, directory = directory_name(state_.project(task.project).url), name = file.spec.name] {
        slots_.remove_file(directory, name);
    });
}

void TaskLifecycle::answer_early(const Task& task, const std::string& slot_name, int status) {
    if (!task.slot) return;
    const Status told =
        processes_.deliver(task.id, *task.slot,
                           {AppMessage::Kind::upload_status, slot_name, fmt::format("<status>{}</status>\n", status)});
    if (!told)
        log_.write(task.project,
                   fmt::format("Could not tell task {} about its upload: {}", task.spec.name, told.error().message));
}

SlotPlan final_slot_plan(const IndexedState& state, const Task& task) {
    SlotPlan plan = slot_plan(state, task);
    std::erase_if(plan.outputs, [&](const SlotFile& output) {
        const File& file = *state.find_file(task.project, output.spec.name);
        return file.state == FileState::to_upload || file.state == FileState::uploaded;
    });
    return plan;
}

}  // namespace holdfast
