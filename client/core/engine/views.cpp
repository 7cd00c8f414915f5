#include "client/core/engine/views.h"

#include <algorithm>

#include "api/base/text.h"
#include "client/core/engine/projects/no_work_reasons.h"
#include "client/core/policy/device_eligibility.h"
#include "client/core/policy/resource_usage.h"
#include "client/core/policy/runtime_estimate.h"

namespace holdfast {
namespace {

Reason why_unreported(const Parts& parts, const Project& project) {
    if (project.suspended) return {Why::project_suspended, project.title(), {}, project.suspended_until};
    const auto barred = why_not_contacted(parts, project);
    const bool passing = barred && barred->why == Why::server_delay &&
                         *barred->until < parts.context.now().mono + std::chrono::minutes(1);
    return barred && !passing ? *barred : Reason{Why::reporting};
}

// For a card that waits for downloads.
Reason why_no_downloads(const Parts& parts, const Device& device) {
    for (const auto& [id, backlog] : parts.context.indexed.queue().backlogs) {
        const AppVersion& version = parts.context.version(id);
        if (version.spec.usage.resource != device.card.resource || backlog.tasks == std::ssize(backlog.ready)) continue;
        if (auto trouble = parts.lifecycle.transfers().trouble(version.project, false)) return *trouble;
    }
    return {Why::downloading};
}

Reason why_waiting(const Parts& parts, const Task& task) {
    const FileTransfers& transfers = parts.lifecycle.transfers();
    if (task.stage == Stage::reporting) return why_unreported(parts, parts.context.project(task.project));
    if (task.stage == Stage::uploading) return transfers.trouble(task.project, true).value_or(Reason{Why::uploading});
    if (task.suspended) return {Why::task_suspended, {}, {}, task.suspended_until};
    if (task.awaits_move) return {Why::project_moving, parts.context.project(task.project).title()};
    if (task.stage == Stage::downloading)
        return transfers.trouble(task.project, false).value_or(Reason{Why::downloading});
    if (const auto own = parts.plan.waiting.find(task.id); own != parts.plan.waiting.end()) return own->second;
    const auto shared = parts.plan.backlog_waiting.find(task.version);
    return shared == parts.plan.backlog_waiting.end() ? Reason{Why::queued} : shared->second;
}

void show_run(const Run& run, TaskView& view) {
    view.usage = run.usage;
    view.memory_bytes = run.memory_bytes;
    view.virtual_bytes = run.virtual_bytes;
    view.swap_bytes = run.swap_bytes;
    if (run.holds_cards()) view.cards = cards_of(run);
    if (run.phase != Phase::judging) view.pid = run.pid;
    switch (run.phase) {
        case Phase::preparing:
        case Phase::starting: view.reason = Reason{Why::preparing}; break;
        case Phase::running: view.activity = Activity::running; break;
        case Phase::finishing: view.activity = Activity::finishing; break;
        case Phase::judging: view.reason = Reason{Why::being_judged}; break;
        case Phase::paused:
        case Phase::stopping:
            view.activity = run.phase == Phase::paused ? Activity::paused : Activity::stopping;
            view.reason = run.held.value_or(Reason{Why::being_judged});
            break;
    }
}

}  // namespace

ClientView view_of(const Parts& parts) {
    const Context& context = parts.context;
    const Snapshot snapshot = context.snapshot();
    return {context.host,
            context.started.wall,
            usable_cpus(snapshot),
            card_groups(snapshot),
            parts.device_health.discovery().unusable(),
            parts.device_health.discovery().driver_faults(),
            snapshot.computing_stopped,
            snapshot.gpus_stopped,
            context.network_stopped(),
            !parts.device_health.discovery().has_looked(),
            parts.lifecycle.transfers().progress()};
}

ProjectView view_of(const Parts& parts, const Project& project) {
    return {parts.scheduler_rpc.is_contacting(project.id), std::max(project.contact.until, project.server_delay_until),
            refusals(parts).at(project.id), parts.lifecycle.transfers().outage_until(project.id, false),
            parts.lifecycle.transfers().outage_until(project.id, true)};
}

DeviceView view_of(const Parts& parts, const Device& device) {
    DeviceView view;
    bool computing = false;
    std::optional<Reason> held;
    for (const auto& [id, run] : parts.context.runs) {
        for (const Claim& claim : run.claims) {
            if (claim.card != device.card.id || !run.holds_cards()) continue;
            view.tasks.push_back(id);
            view.used += run.locked ? claim.share : 0;
            computing |= run.phase == Phase::running;
            held = run.held.value_or(Reason{run.phase == Phase::stopping ? Why::being_judged : Why::preparing});
        }
    }
    if (computing) return view;
    view.reason =
        parts.device_health.discovery().has_looked() ? closed(parts.context.snapshot(), device) : Reason{Why::starting};
    if (!view.reason) view.reason = held;
    if (!view.reason) {
        const auto planned = parts.plan.idle.find(device.card.id);
        const bool has_cause = planned != parts.plan.idle.end() && planned->second.why != Why::no_tasks;
        view.reason = has_cause ? planned->second : why_no_work(parts, device);
        if (view.reason->why == Why::downloading) view.reason = why_no_downloads(parts, device);
    }
    return view;
}

TaskView view_of(const Parts& parts, const Task& task) {
    const Snapshot snapshot = parts.context.snapshot();
    TaskView view{.progress = progress_of(snapshot, task),
                  .remaining = time_left(snapshot, task, likely_card(snapshot, task))};
    if (const auto run = snapshot.runs.find(task.id); run != snapshot.runs.end()) {
        show_run(run->second, view);
    } else {
        view.usage = tuning_of(snapshot, snapshot.version(task.version)).usage;
        view.reason = why_waiting(parts, task);
    }
    return view;
}

}  // namespace holdfast
