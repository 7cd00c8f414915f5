#include "client/core/engine/tasks/task_launcher.h"

#include <algorithm>

#include "client/core/policy/device_eligibility.h"
#include "client/core/policy/resource_usage.h"
#include "client/core/policy/runtime_estimate.h"
#include "client/core/policy/schedule/usage_change.h"

namespace holdfast {

void TaskLauncher::adopt_tasks() {
    const Snapshot snapshot = snapshot_();
    std::vector<TaskId> unfinished;
    for (const auto& [id, task] : state_.tasks()) {
        if (task.running || (task.outcome && task.stage <= Stage::computing)) unfinished.push_back(id);
    }
    for (const TaskId id : unfinished) {
        const Task& task = state_.task(id);
        if (!task.running) {
            exit_handler_.give_up(id, *task.outcome);
            continue;
        }
        const Usage usage = tuning_of(snapshot, state_.version(task.version)).usage;
        std::vector<Claim> claims;
        for (const DeviceId& card : task.home) {
            if (!state_.devices().contains(card)) continue;
            claims.push_back({card, share_of(usage, setting_for(snapshot.settings, state_.device(card)))});
        }
        active_tasks_.adopt(id, usage, std::move(claims));
    }
}

void TaskLauncher::carry_out(const Plan& plan) {
    for (const Plan::Stop& entry : plan.stops) stop(entry);
    for (const TaskId id : plan.resumes) active_tasks_.resume(active_tasks_.at(id));
    for (auto& [id, run] : active_tasks_) {
        const auto waiting = plan.waiting.find(id);
        if (waiting != plan.waiting.end() && !active_tasks_.preempted().contains(id)) run.why_stopped = waiting->second;
    }
    active_tasks_.prune_preempted();
    for (const Plan::Start& start : plan.starts) {
        if (trials_.admit(state_.task(start.task))) active_tasks_.prepare(start.task, start.usage, start.claims);
    }

    std::vector<TaskId> preparing;
    for (const auto& [id, run] : active_tasks_) {
        if (run.phase == Phase::preparing) preparing.push_back(id);
    }
    for (const TaskId id : preparing) try_launch(active_tasks_.at(id));
    slot_preparer_.prune();
}

void TaskLauncher::apply_usage_changes() {
    if (!usage_changing_) return;
    const UsageChange result = usage_changes(snapshot_());
    usage_changing_ = result.unfinished;
    for (const UsageChange::Change& change : result.changes)
        active_tasks_.set_usage(active_tasks_.at(change.task), change.usage, change.claims);
    for (const TaskId id : result.stops) {
        const std::vector<DeviceId> cards = active_tasks_.at(id).cards();
        stop({id, cards.empty() ? Reason{Why::queued} : Reason{Why::card_full, label(state_.device(cards.front()))},
              false});
    }
}

void TaskLauncher::stop(const Plan::Stop& order) {
    ActiveTask& run = active_tasks_.at(order.task);
    if (run.phase == Phase::preparing) return active_tasks_.close(order.task);
    if (order.in_memory && run.phase != Phase::running) {  // it is paused already, or can be once it has started
        run.why_stopped = order.reason;
        return;
    }
    const Task& task = state_.task(order.task);
    log_.write(task.project, fmt::format("{} {}: {}", order.in_memory ? "Pausing" : "Stopping", task.spec.name,
                                         describe(order.reason, snapshot_().now.mono)));
    if (order.reason.why == Why::memory_in_use)
        state_.edit_unsaved(task.id, [&](Task& edited) { edited.memory_bytes = run.memory_bytes; });
    if (order.reason.why == Why::others_turn || order.reason.why == Why::deadline_first)
        active_tasks_.mark_preempted(task.id);
    order.in_memory ? active_tasks_.pause(run, order.reason) : active_tasks_.stop(run, Order::quit, order.reason);
}

void TaskLauncher::try_launch(ActiveTask& run) {
    const std::vector<DeviceId> cards = run.cards();
    const Snapshot snapshot = snapshot_();
    const auto is_unhealthy = [&](const DeviceId& card) {
        return unhealthy(snapshot, state_.device(card)).has_value();
    };
    if (snapshot.starts_stopped || std::ranges::any_of(cards, is_unhealthy)) return active_tasks_.close(run.task);

    run.numbering = version_stats_.numbering_for(run);
    const CardView* view = device_health_.view(cards, run.numbering);
    const bool ready = slot_preparer_.prepare(run.task);
    if (slot_preparer_.copying().contains(run.task)) return active_tasks_.close(run.task);
    if (ready && view) launch(run, *view);
}

void TaskLauncher::launch(ActiveTask& run, const CardView& view) {
    const Task& task = state_.task(run.task);
    const bool was_started = task.started;
    state_.edit(task.id, [](Task& edited) { edited.started = edited.running = true; });
    if (!saver_.save(Survives::a_kill)) {
        state_.edit(task.id, [&](Task& edited) {
            edited.started = was_started;
            edited.running = false;
        });
        return active_tasks_.close(task.id);
    }
    slot_preparer_.used(task.id);

    const Snapshot snapshot = snapshot_();
    const Project& project = state_.project(task.project);
    VersionSpec version = state_.version(task.version).spec;
    version.usage = run.usage;
    version.command_line = tuning_of(snapshot, state_.version(task.version)).command_line;
    std::vector<CardShare> cards;
    cards.reserve(run.claims.size());
    for (const Claim& claim : run.claims) cards.push_back({state_.device(claim.card).card, claim.share});
    active_tasks_.start(
        run, {project, task, version, snapshot.host, snapshot.settings, card_groups(snapshot), std::move(cards), view,
              share_fraction(state_.all(), project), state_.client().manager.url});
}

}  // namespace holdfast
