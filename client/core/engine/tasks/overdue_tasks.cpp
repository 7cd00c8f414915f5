#include "client/core/engine/tasks/overdue_tasks.h"

#include "client/core/policy/recovery/overdue.h"

namespace holdfast {

void OverdueTasks::step(const Plan& plan, NextWake& next_wake) {
    const Snapshot snapshot = snapshot_();
    const auto& tasks = snapshot.state.tasks;
    if (tasks.empty()) return arrivals_.clear();
    const Seconds uptime = snapshot.now.mono.time_since_epoch() + clock_.time_asleep();
    arrivals_.erase(arrivals_.begin(), arrivals_.lower_bound(tasks.begin()->first));
    if (const TaskId last = tasks.rbegin()->first; arrivals_.empty() || arrivals_.rbegin()->first < last)
        arrivals_[last] = uptime;

    std::vector<std::pair<TaskId, Outcome>> late;
    // Returns whether the task is on its way out, so that the next in its backlog is worth a look.
    const auto check = [&](TaskId id, const auto& reasons, auto key) {
        const Task& task = snapshot.task(id);
        if (task.outcome) return true;
        const auto reason = reasons.find(key);
        const Reason* waits_for = reason == reasons.end() || snapshot.runs.contains(id) ? nullptr : &reason->second;
        const auto outcome =
            judge_overdue(snapshot, task, waits_for, uptime - arrivals_.lower_bound(id)->second, next_wake);
        if (outcome) late.emplace_back(id, *outcome);
        return outcome.has_value();
    };
    for (const TaskId id : snapshot.queue.begun) check(id, plan.waiting, id);
    for (const auto& [version, backlog] : snapshot.queue.backlogs) {
        for (const auto& [deadline, id] : backlog.ready) {
            if (!snapshot.runs.contains(id) && !check(id, plan.backlog_waiting, version)) break;
        }
    }
    for (auto& [id, outcome] : late) exit_handler_.give_up(id, std::move(outcome));
}

}  // namespace holdfast
