#include "client/engine/views.h"

#include <algorithm>

#include "api/base/text.h"
#include "client/policy/cards.h"
#include "client/policy/estimate.h"
#include "client/policy/usage.h"

namespace holdfast {
namespace {

// With nothing queued for it, the question becomes why no work is coming.
Reason why_no_work(const Parts& parts, const Device& device) {
    const Snapshot snapshot = parts.context.snapshot();
    if (snapshot.state.projects.empty()) return {Why::no_projects};
    const auto refusals = parts.contacts.refusals(forecast(snapshot));
    std::vector<Reason> reasons;
    reasons.reserve(snapshot.state.projects.size());
    for (const auto& [id, project] : snapshot.state.projects) {
        reasons.push_back(is_excluded(snapshot.settings, project, device)
                              ? Reason{Why::version_excluded, label(device), project.title()}
                              : refusals.at(id).at(device.card.resource));
    }
    if (reasons.size() == 1 && reasons.front().why != Why::buffer_full) return reasons.front();
    std::vector<std::string> sentences;
    for (const Reason& reason : reasons) {
        std::string sentence = describe(reason, snapshot.now.mono);
        if (std::count(sentences.begin(), sentences.end(), sentence) == 0) sentences.push_back(std::move(sentence));
    }
    return {Why::no_tasks, {}, join(sentences, "; ")};
}

Reason why_waiting(const Parts& parts, const Task& task) {
    if (task.stage == Stage::reporting) return {Why::reporting};
    if (task.stage == Stage::uploading) return {Why::uploading};
    if (task.suspended) return {Why::task_suspended};
    if (task.stage == Stage::downloading) return {Why::downloading};
    if (const auto own = parts.plan.waiting.find(task.id); own != parts.plan.waiting.end()) return own->second;
    const auto shared = parts.plan.backlog_waiting.find(task.version);
    return shared == parts.plan.backlog_waiting.end() ? Reason{Why::queued} : shared->second;
}

void show_run(const Run& run, TaskView& view) {
    view.usage = run.usage;
    view.memory_bytes = run.memory_bytes;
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
            parts.fleet.inventory().unusable(),
            parts.fleet.inventory().driver_faults(),
            snapshot.computing_stopped,
            snapshot.gpus_stopped,
            context.network_stopped(),
            !parts.fleet.inventory().has_looked(),
            parts.lifecycle.transfers().progress()};
}

ProjectView view_of(const Parts& parts, const Project& project) {
    return {parts.contacts.is_contacting(project.id), std::max(project.contact.until, project.server_delay_until),
            parts.contacts.refusals(forecast(parts.context.snapshot())).at(project.id),
            parts.lifecycle.transfers().outage_until(project.id, false),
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
        parts.fleet.inventory().has_looked() ? closed(parts.context.snapshot(), device) : Reason{Why::starting};
    if (!view.reason) view.reason = held;
    if (!view.reason) {
        const auto planned = parts.plan.idle.find(device.card.id);
        const bool has_cause = planned != parts.plan.idle.end() && planned->second.why != Why::no_tasks;
        view.reason = has_cause ? planned->second : why_no_work(parts, device);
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
