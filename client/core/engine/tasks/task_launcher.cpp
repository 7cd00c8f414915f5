#include "client/core/engine/tasks/task_launcher.h"

#include <algorithm>

#include "api/base/text.h"
#include "client/core/policy/device_eligibility.h"
#include "client/core/policy/resource_usage.h"
#include "client/core/policy/runtime_estimate.h"
#include "client/core/policy/schedule/usage_change.h"

namespace holdfast {
namespace {

using namespace std::chrono_literals;

// No card waits for a copy of more than this. Only a few are made ahead, or a queue of them would fill the disk.
constexpr double slow_copy_bytes = 100e6;
constexpr std::size_t most_slow_copies = 2;
constexpr std::size_t most_passed_over = 64;  // each costs a plan

// A version's programs are hashed before their first start.
double bytes_to_read(const SlotPlan& plan, bool programs_checked) {
    double bytes = 0;
    for (const SlotFile& file : plan.programs) bytes += file.ref.copy || !programs_checked ? file.spec.bytes : 0;
    for (const SlotFile& file : plan.inputs) bytes += file.ref.copy || !plan.file_prefix.empty() ? file.spec.bytes : 0;
    return bytes;
}

}  // namespace

TaskLauncher::TaskLauncher(Context& context, ActiveTasks& active_tasks, DeviceHealth& device_health,
                           TaskLifecycle& lifecycle, ExitHandler& exit_handler)
    : context_(context),
      active_tasks_(active_tasks),
      device_health_(device_health),
      lifecycle_(lifecycle),
      exit_handler_(exit_handler) {}

void TaskLauncher::resume() {
    std::vector<TaskId> unfinished;
    for (const auto& [id, task] : context_.state().tasks) {
        if (task.running || (task.outcome && task.stage <= Stage::computing)) unfinished.push_back(id);
    }
    for (const TaskId id : unfinished) {
        const Task& task = context_.task(id);
        if (!task.running) {
            exit_handler_.give_up(id, *task.outcome);
            continue;
        }
        const Usage usage = tuning_of(context_.snapshot(), context_.version(task.version)).usage;
        std::vector<Claim> claims;
        for (const DeviceId& card : task.home) {
            if (!context_.state().devices.contains(card)) continue;
            claims.push_back({card, share_of(usage, setting_for(context_.settings, context_.device(card)))});
        }
        Run& run = active_tasks_.open(id, Phase::stopping, usage, std::move(claims));
        run.held = Reason{Why::starting};
        run.locked = false;
        active_tasks_.of(id).adopted = true;
        active_tasks_.of(id).killed = context_.now().mono + 10s;  // by its supervisor, at the latest
        context_.ports.processes.adopt(id, *task.slot);
    }
}

void TaskLauncher::carry_out(const Plan& plan) {
    for (const Plan::Hold& entry : plan.holds) hold(entry);
    for (const TaskId id : plan.resumes) active_tasks_.resume(context_.runs.at(id));
    for (auto& [id, run] : context_.runs) {
        const auto waiting = plan.waiting.find(id);
        if (waiting != plan.waiting.end() && !context_.preempted.contains(id)) run.held = waiting->second;
    }
    std::erase_if(context_.preempted, [&](TaskId id) { return !context_.indexed.queue().begun.contains(id); });
    for (const Plan::Start& start : plan.starts) {
        if (exit_handler_.trials().admit(context_.task(start.task)))
            active_tasks_.open(start.task, Phase::preparing, start.usage, start.claims);
    }

    std::vector<TaskId> preparing;
    for (const auto& [id, run] : context_.runs) {
        if (run.phase == Phase::preparing) preparing.push_back(id);
    }
    for (const TaskId id : preparing) try_launch(context_.runs.at(id));
    std::erase_if(slots_, [&](const auto& entry) {
        const auto task = context_.state().tasks.find(entry.first);
        return entry.second == Slot::ready &&
               (task == context_.state().tasks.end() || task->second.stage != Stage::computing);
    });
    std::erase_if(programs_, [&](const auto& entry) { return !slots_.contains(entry.first); });
}

void TaskLauncher::apply_usage_changes() {
    if (!refitting_) return;
    const UsageChange apply_usage_changes = usage_changes(context_.snapshot());
    refitting_ = apply_usage_changes.unfinished;
    for (const UsageChange::Change& change : apply_usage_changes.changes) {
        Run& run = context_.runs.at(change.task);
        if (run.phase != Phase::preparing && run.claims != change.claims)
            context_.ports.processes.set_share(run.task, change.claims.front().share);
        run.usage = change.usage;
        run.claims = change.claims;
    }
    for (const TaskId id : apply_usage_changes.stops) {
        const std::vector<DeviceId> cards = cards_of(context_.runs.at(id));
        hold({id, cards.empty() ? Reason{Why::queued} : Reason{Why::card_full, label(context_.device(cards.front()))},
              false});
    }
}

void TaskLauncher::hold(const Plan::Hold& hold) {
    Run& run = context_.runs.at(hold.task);
    if (run.phase == Phase::preparing) return active_tasks_.close(hold.task);
    if (hold.in_memory && run.phase != Phase::running) {  // it is paused already, or can be once it has started
        run.held = hold.reason;
        return;
    }
    const Task& task = context_.task(hold.task);
    context_.log(task.project, fmt::format("{} {}: {}", hold.in_memory ? "Pausing" : "Stopping", task.spec.name,
                                           describe(hold.reason, context_.now().mono)));
    if (hold.reason.why == Why::memory_in_use)
        context_.indexed.observe(task.id, [&](Task& edited) { edited.memory_bytes = run.memory_bytes; });
    if (hold.reason.why == Why::others_turn || hold.reason.why == Why::deadline_first)
        context_.preempted.insert(task.id);
    if (!hold.in_memory) return active_tasks_.stop(run, Order::quit, hold.reason);
    active_tasks_.set_phase(run, Phase::paused);
    run.held = hold.reason;
    context_.ports.processes.order(hold.task, Order::suspend);
    context_.replan_now();
}

void TaskLauncher::prepare(const std::vector<TaskId>& tasks) {
    for (const TaskId id : tasks) is_slot_ready(id);
}

bool TaskLauncher::is_slot_ready(TaskId id) {
    const Task& task = context_.task(id);
    const std::vector<FileRef>& programs = context_.version(task.version).spec.files;
    if (const auto known = slots_.find(id); known != slots_.end()) {
        if (known->second == Slot::preparing) return false;
        if (programs_[id] == programs) return true;
    }
    if (passed_over_.contains(id)) return false;
    const bool is_slow = !task.started && is_slow_to_prepare(task);
    const bool may_copy = context_.copying.size() - passed_over_.size() < most_slow_copies;
    if (is_slow && (may_copy || passed_over_.size() < most_passed_over)) {
        context_.copying.insert(id);
        context_.indexed.observe(id, [&](Task& edited) {
            edited.delay_cause = may_copy ? "its files are being copied" : "its files wait their turn to be copied";
        });
        context_.replan_now();
        if (!may_copy) {
            passed_over_.insert(id);
            return false;
        }
    }
    programs_[id] = programs;
    if (!task.slot) {
        const int slot = context_.indexed.free_slot();
        context_.indexed.edit(id, [&](Task& edited) { edited.slot = slot; });
    }
    slots_[id] = Slot::preparing;
    context_.ports.slot_files.prepare(lifecycle_.slot_plan(task), !task.started,
                                      [this, id, version = task.version](const Prepared& result) {
                                          if (result.missing.empty()) checked_versions_.insert(version);
                                          prepared(id, result);
                                      });
    return false;
}

bool TaskLauncher::is_slow_to_prepare(Task task) const {
    task.slot = task.slot.value_or(0);
    return bytes_to_read(lifecycle_.slot_plan(task), checked_versions_.contains(task.version)) > slow_copy_bytes;
}

void TaskLauncher::prepared(TaskId id, const Prepared& result) {
    const bool was_slow = context_.copying.erase(id) > 0;
    if (was_slow) {
        for (const TaskId next : std::exchange(passed_over_, {})) context_.copying.erase(next);
    }
    was_slow || context_.runs.contains(id) ? context_.replan_now() : context_.replan_soon();
    slots_[id] = Slot::ready;
    if (result.missing.empty() && result.error.empty()) return;
    slots_.erase(id);
    if (!context_.state().tasks.contains(id) || context_.task(id).outcome) return;

    const Task& task = context_.task(id);
    if (context_.runs.contains(id)) active_tasks_.close(id);
    const std::string cause =
        result.missing.empty() ? result.error : "missing or changed: " + join(result.missing, ", ");
    context_.log(task.project, fmt::format("Could not set up {}: {}", task.spec.name, cause), Severity::error);

    const ErrorKind kind =
        result.missing.empty() && result.error_kind == ErrorKind::none ? ErrorKind::other : result.error_kind;
    const Verdict verdict = judge_setup(cause, kind, misses_own_file(task, result.missing), task.attempts);
    context_.indexed.edit(id, [&](Task& edited) {
        edited.attempts = verdict.attempts;
        if (verdict.delay == 0s) return;
        edited.not_before = context_.now().mono + verdict.delay;
        edited.delay_cause = cause;
    });
    if (verdict.action == Verdict::Action::report) {
        exit_handler_.give_up(id, {ReportState::compute_error, verdict.exit_status, verdict.cause});
    } else if (verdict.action == Verdict::Action::pause_starts) {
        context_.pause_starts({cause, kind});
    } else if (verdict.action == Verdict::Action::fetch_again) {
        lifecycle_.distrust(task.project, result.missing);
        lifecycle_.advance(id);
    }
}

// Only the user can bring such a file back, so the task waits for as long as that takes.
bool TaskLauncher::misses_own_file(const Task& task, const std::vector<std::string>& missing) const {
    return std::any_of(missing.begin(), missing.end(), [&](const std::string& name) {
        const File* file = context_.indexed.find_file(task.project, name);
        return file && file->own && (context_.version(task.version).own || file->spec.download_urls.empty());
    });
}

void TaskLauncher::try_launch(Run& run) {
    const std::vector<DeviceId> cards = cards_of(run);
    const Snapshot snapshot = context_.snapshot();
    const auto is_unwell = [&](const DeviceId& card) { return unhealthy(snapshot, context_.device(card)).has_value(); };
    if (snapshot.starts_stopped || std::any_of(cards.begin(), cards.end(), is_unwell))
        return active_tasks_.close(run.task);

    const Numbering numbering = exit_handler_.numberings().for_run(run);
    active_tasks_.of(run.task).numbering = numbering;
    const CardView* view = device_health_.view(cards, numbering);
    const bool ready = is_slot_ready(run.task);
    if (context_.copying.contains(run.task)) return active_tasks_.close(run.task);
    if (ready && view) launch(run, *view);
}

void TaskLauncher::launch(Run& run, const CardView& view) {
    const Task& task = context_.task(run.task);
    const bool was_started = task.started;
    context_.indexed.edit(task.id, [](Task& edited) { edited.started = edited.running = true; });
    if (!context_.save(Survives::a_kill)) {
        context_.indexed.edit(task.id, [&](Task& edited) {
            edited.started = was_started;
            edited.running = false;
        });
        return active_tasks_.close(task.id);
    }
    slots_.erase(task.id);
    active_tasks_.set_phase(run, Phase::starting);

    const Snapshot snapshot = context_.snapshot();
    const Project& project = context_.project(task.project);
    VersionSpec version = context_.version(task.version).spec;
    version.usage = run.usage;
    version.command_line = tuning_of(snapshot, context_.version(task.version)).command_line;
    std::vector<CardShare> cards;
    cards.reserve(run.claims.size());
    for (const Claim& claim : run.claims) cards.push_back({context_.device(claim.card).card, claim.share});
    context_.ports.processes.start({project, task, version, context_.host, context_.settings, card_groups(snapshot),
                                    std::move(cards), view, share_fraction(context_.state(), project),
                                    context_.state().client.manager.url});
}

}  // namespace holdfast
