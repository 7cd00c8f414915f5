#include "client/core/engine/host/exit_conditions.h"

#include <algorithm>

namespace holdfast {

using namespace std::chrono_literals;

bool ExitConditions::postpone() {
    if (!context_.settings.options.abort_jobs_on_exit || std::exchange(context_.handing_back, true)) return false;
    hand_back_by_ = context_.now().mono + 1min;
    context_.log("Aborting and reporting all tasks before exiting, as <abort_jobs_on_exit> asks");
    context_.replan_now();
    return true;
}

bool ExitConditions::is_due(NextWake& next_wake) {
    if (context_.quitting) return false;
    const Options& options = context_.settings.options;
    if (!context_.handing_back)
        return (options.exit_when_idle && is_idle()) || (options.exit_after_finish && has_finished_a_task());

    std::vector<TaskId> unfinished;  // looked for on each turn, since a reply may still bring some
    for (const auto& [id, task] : context_.state().tasks) {
        if (task.stage <= Stage::computing && !task.outcome && !context_.runs.contains(id)) unfinished.push_back(id);
    }
    for (const TaskId id : unfinished)
        exit_handler_.give_up(id, {ReportState::aborted, exit_code::aborted_by_client, "aborted as the client exited"});
    next_wake.at(hand_back_by_);
    return context_.state().tasks.empty() || context_.now().mono >= hand_back_by_;
}

bool ExitConditions::is_idle() const {
    const auto& projects = context_.state().projects;
    const auto has_answered = [&](const auto& entry) { return entry.second.last_contact >= context_.started.wall; };
    const auto is_pending = [&](const auto& entry) { return scheduler_rpc_.is_contacting(entry.first); };
    return context_.state().tasks.empty() && std::any_of(projects.begin(), projects.end(), has_answered) &&
           std::none_of(projects.begin(), projects.end(), is_pending);
}

bool ExitConditions::has_finished_a_task() const {
    const auto& tasks = context_.state().tasks;
    return std::any_of(tasks.begin(), tasks.end(), [&](const auto& entry) {
        const Task& task = entry.second;
        return task.stage > Stage::computing && task.outcome->time >= context_.started.wall;
    });
}

}  // namespace holdfast
