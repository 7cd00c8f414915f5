#include "client/core/engine/devices/suspect_task_trials.h"

#include <algorithm>

namespace holdfast {

bool SuspectTaskTrials::admit(const Task& task) {
    if (kept_out_by_trial(snapshot_(), task)) return false;
    if (!is_suspect(task.attempts)) return true;
    const bool may_start = quiet_seen_.contains(task.id);
    begin(task, may_start ? 0s : quiet_time(task.attempts));
    return may_start;
}

void SuspectTaskTrials::begin(const Task& task, Seconds quiet) {
    began_ = clock_.now().mono;
    ends_ = began_ + quiet + trial_time(task.attempts);
    cards_were_idle_ = true;
    trial_ = {task.id, began_ + quiet};
    for (const TaskId id : state_.queue().begun) {
        if (is_suspect(state_.task(id).attempts)) trial_->versions.insert(state_.task(id).version);
    }
    clock_.replan_now();
    if (quiet == 0s) return;
    device_health_.watch_closely(resource_of(task), began_ + quiet, std::max<Seconds>(500ms, quiet / 100));
    log_.write(task.project,
               fmt::format("Task {} has met {} driver faults with no progress. It waits for {}, to see if they stop",
                           task.spec.name, task.attempts.outages_since, describe(quiet)));
}

void SuspectTaskTrials::end() {
    trial_.reset();
    device_health_.watch_closely({}, {}, {});
}

TrialRecord SuspectTaskTrials::conclude(TaskId task) {
    const auto seen = quiet_seen_.extract(task);
    const bool alone = trial_ && trial_->task == task;
    if (alone) end();
    return {seen ? seen.mapped() : 0s, alone};
}

void SuspectTaskTrials::clear_all(const Resource& resource) {
    log_.write("The driver failed with no task on its cards, so no task is the cause");
    for (const TaskId id : std::set(state_.queue().begun)) {
        const Task& task = state_.task(id);
        if (task.attempts.outages_since > 0 && resource_of(task) == resource)
            state_.edit(id, [](Task& edited) { clear_suspicion(edited.attempts); });
    }
}

void SuspectTaskTrials::watch_quiet(const Task& task) {
    const Resource& resource = resource_of(task);
    cards_were_idle_ &=
        std::ranges::none_of(active_tasks_, [&](const auto& entry) { return entry.second.usage.resource == resource; });
    if (device_health_.last_outage(resource) >= began_) {
        end();
        if (cards_were_idle_) return clear_all(resource);
        quiet_seen_[task.id] = 0s;
    } else if (clock_.now().mono >= trial_->quiet_until) {
        quiet_seen_[task.id] = trial_->quiet_until - began_;
    }
}

void SuspectTaskTrials::step(NextWake& next_wake) {
    const auto is_over = [&](TaskId id) {
        const auto task = state_.tasks().find(id);
        return task == state_.tasks().end() || task->second.outcome || !is_suspect(task->second.attempts);
    };
    std::erase_if(quiet_seen_, [&](const auto& entry) { return is_over(entry.first); });
    if (!trial_) return;
    const TaskId id = trial_->task;
    const MonoTime now = clock_.now().mono;
    if (is_over(id) || now >= ends_ || state_.task(id).suspended) return end();
    if (!quiet_seen_.contains(id)) watch_quiet(state_.task(id));
    if (trial_) next_wake.at(now < trial_->quiet_until ? trial_->quiet_until : ends_);
}

}  // namespace holdfast
