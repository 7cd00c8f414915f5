#include "client/core/engine/tasks/exit_handler.h"

#include <algorithm>

#include "api/base/text.h"
#include "client/core/policy/runtime_estimate.h"
#include "client/core/policy/task_limits.h"

namespace holdfast {
namespace {

using namespace std::chrono_literals;
using Kind = Ending::Kind;
using Action = Verdict::Action;
using Damaged = Result<std::vector<std::string>>;

// A task's cards wait for a check of so much, since it is likely to want them back.
constexpr double quick_check_bytes = 100e6;

double bytes_to_check(const SlotPlan& plan) {
    double bytes = 0;
    for (const SlotFile& file : plan.programs) bytes += file.spec.bytes;
    for (const SlotFile& file : plan.inputs) bytes += file.spec.bytes;
    return bytes;
}

}  // namespace

ExitHandler::ExitHandler(Context& context, ActiveTasks& active_tasks, DeviceHealth& device_health,
                         TaskLifecycle& lifecycle)
    : context_(context), active_tasks_(active_tasks), device_health_(device_health), lifecycle_(lifecycle) {}

void ExitHandler::ended(Run& run, const ProcessEnd& end) {
    const Task& task = context_.task(run.task);
    const ActiveTask& active = active_tasks_.of(run.task);
    active_tasks_.set_phase(run, Phase::judging);
    if (active.stuck) {
        for (const Claim& claim : run.claims) device_health_.set_stuck(claim.card, false);
    }
    if (task.outcome) return collect(run, task.outcome);

    Ending ending =
        read_ending(end, active.asked, {run.usage.on_cards(), task.spec.plain_program, task.attempts.was_cut_short});
    if (!active.disk_trouble.empty()) return examine(run, ending);
    if (ending.kind == Kind::success && active.numbering == Numbering::host) numberings_.worked(run);
    if (ending.kind == Kind::success) return collect(run, std::nullopt);
    if (ending.kind == Kind::stopped) return requeue(run, 0s, {});
    if (ending.kind == Kind::card_busy) {
        for (const Claim& claim : run.claims) {
            if (run.claims.size() > 1 && claim.card != end.detail) continue;
            context_.indexed.observe(claim.card).locked_until = context_.now().mono + 5s;
        }
        context_.indexed.edit(run.task, [](Task& edited) { edited.running = false; });
        return active_tasks_.close(run.task);
    }
    if (ending.kind == Kind::stall) ending.what = active.stall;
    examine(run, ending);
}

void ExitHandler::examine(Run& run, const Ending& ending) {
    if (!active_tasks_.of(run.task).disk_trouble.empty()) {  // it may have filled the disk itself
        return context_.ports.slot_files.measure(
            lifecycle_.slot_plan(context_.task(run.task)),
            active_tasks_.answer<double>(run.task, [this, ending](Run& same, double bytes) {
                measured(same, bytes);
                decide(same, ending, std::nullopt);
            }));
    }
    if (!needs_probe(ending, facts_of(run))) return decide(run, ending, std::nullopt);
    device_health_.test(cards_of(run),
                        active_tasks_.answer<ProbeResult>(run.task, [this, ending](Run& same, ProbeResult probe) {
                            decide(same, ending, std::move(probe));
                        }));
}

FailureFacts ExitHandler::facts_of(const Run& run) {
    follow_sandbox_settings();
    const Task& task = context_.task(run.task);
    const AppVersion& version = context_.version(task.version);
    const ActiveTask& active = active_tasks_.of(run.task);
    const Seconds reached = active.stall.empty() ? run.progress.elapsed : active.last_sign;
    FailureFacts known{
        .slept = active_tasks_.has_slept(run.task),
        .checkpointed = active.checkpoints > 0,
        .sharers = active.sharers,
        .now = context_.now().wall,
        .ran = reached - active.advanced.value_or(active.elapsed_before),
        .driver_unsettled = is_driver_unsettled(device_health_.last_outage(run.usage.resource), active.began),
        .unwitnessed = active.adopted,
        .plain_program = task.spec.plain_program,
        .own_program = version.own,
        .has_succeeded = version.has_succeeded,
        .sandbox_changed = sandboxings_.at(version.project).since > active.began,
        .disk_trouble = active.disk_trouble,
        .checkpoint_doubtful = active.checkpoint_doubtful};
    for (const Claim& claim : run.claims) {
        if (known.card.empty()) known.card = claim.card;
        if (known.xid.empty()) known.xid = device_health_.xid_since(claim.card, active.began);
    }
    return known;
}

void ExitHandler::decide(Run& run, const Ending& ending, std::optional<ProbeResult> probe) {
    const Task& task = context_.task(run.task);
    if (task.outcome) return collect(run, task.outcome);
    FailureFacts known = facts_of(run);
    known.probe = std::move(probe);
    known.trial = trials_.conclude(run.task);
    int& last_error = last_errors_.try_emplace(run.task, ending.exit_status).first->second;
    known.new_error = std::exchange(last_error, ending.exit_status) != ending.exit_status;
    known.other_numbering = may_have_taken_wrong_card(ending, known) && numberings_.failed(run);
    const Verdict verdict = judge(ending, known, task.attempts);
    if (!verdict.blames) return carry_out(run, ending, known, verdict);

    const auto verified = [this, ending, known](Run& same, const Damaged& damaged) {
        const Task& checked = context_.task(same.task);
        if (checked.outcome) return collect(same, checked.outcome);
        FailureFacts all = known;
        if (damaged) {
            lifecycle_.distrust(checked.project, *damaged);
            // Also those that another task has had replaced already.
            all.damaged_files = lifecycle_.replaced_files(checked, active_tasks_.of(same.task).began);
        } else if (damaged.error().kind != ErrorKind::none) {
            all.disk_trouble = damaged.error().message;
            context_.pause_starts(damaged.error());
        }
        carry_out(same, ending, all, judge(ending, all, checked.attempts));
    };
    const SlotPlan plan = lifecycle_.slot_plan(task);
    if (bytes_to_check(plan) <= quick_check_bytes) run.held = Reason{Why::being_judged};
    context_.ports.slot_files.verify(plan, active_tasks_.answer<Damaged>(run.task, verified));
}

void ExitHandler::carry_out(Run& run, const Ending& ending, const FailureFacts& known, const Verdict& verdict) {
    const Task& task = context_.task(run.task);
    // A card that a task gives up on is marked down at once, or it could spoil the whole queue before the first report.
    // If the task then fails elsewhere too, the mark is taken back.
    if (verdict.action == Action::report || verdict.action == Action::fetch_again)
        scores_.take_back_failure(task.version, task.attempts.avoid);
    if (!verdict.attempts.avoid.empty() && task.attempts.avoid.empty()) scores_.failed(run);
    context_.indexed.edit(run.task, [&](Task& edited) { edited.attempts = verdict.attempts; });
    note(run, verdict.cause, verdict.response);
    switch (verdict.action) {
        case Action::report: {
            Outcome outcome{ReportState::compute_error, verdict.exit_status, verdict.cause};
            scores_.failed(run);
            context_.indexed.edit(run.task, [&](Task& edited) { edited.outcome = outcome; });
            return collect(run, outcome);
        }
        case Action::start_over: lifecycle_.start_over(run.task); break;
        case Action::pause_starts: context_.pause_starts({"a program " + ending.what, ending.start_error}); break;
        case Action::hold_for_sandbox: hold_for_sandbox(context_.version(task.version), ending.denial); break;
        case Action::bar_card:
            for (const Claim& claim : run.claims)
                scores_.bar(context_.version(task.version), claim.card, ending.hint.line);
            break;
        case Action::share_less:
            for (const Claim& claim : run.claims)
                context_.indexed.edit(PairingKey{task.version, claim.card}).most_at_once = known.sharers;
            break;
        case Action::fetch_again:  // they have been distrusted, and are asked for as the task is queued
        case Action::restart:
        case Action::await_card: break;
    }
    requeue(run, verdict.delay, verdict.cause);
}

void ExitHandler::hold_for_sandbox(const AppVersion& version, const std::string& denial) {
    if (version.denied.empty()) {
        context_.log(version.project,
                     fmt::format("The sandbox seems to be in the way of {}: {}. Its tasks are kept. If you trust the "
                                 "project, add <project><url>{}</url>…</project> to holdfast.xml, with the path as "
                                 "<allow_read> or <allow_write>, or with <sandbox>0</sandbox>",
                                 label(version), denial, context_.project(version.project).url),
                     Severity::notice);
    }
    context_.indexed.edit(version.id).denied = denial;
}

void ExitHandler::follow_sandbox_settings() {
    const auto& projects = context_.state().projects;
    std::erase_if(sandboxings_, [&](const auto& entry) { return !projects.contains(entry.first); });
    for (const auto& [id, project] : projects) {
        SandboxChoice choice = sandbox_choice(context_.settings.own, project.url);
        Sandboxing& known = sandboxings_.try_emplace(id, Sandboxing{choice, {}}).first->second;
        if (known.choice == choice) continue;
        known = {std::move(choice), context_.now().mono};
        for (const auto& [key, version] : context_.indexed.holdings(id).versions) {
            if (context_.version(version).denied.empty()) continue;
            context_.indexed.edit(version).denied.clear();
            context_.replan_now();
        }
    }
}

bool ExitHandler::measured(Run& run, double disk_bytes) {
    context_.indexed.observe(run.task, [&](Task& task) { task.disk_bytes = disk_bytes; });
    const auto outcome = exceeded_disk_bound(context_.task(run.task).spec.disk_bound_bytes, disk_bytes);
    if (outcome) give_up(run.task, *outcome);
    return outcome.has_value();
}

void ExitHandler::note(const Run& run, const std::string& happened, const std::string& done) {
    const Task& task = context_.task(run.task);
    const Seconds lost = std::max(run.elapsed(context_.now().mono) - task.saved.elapsed, Seconds());
    const DeviceId card = run.claims.empty() ? DeviceId() : run.claims.front().card;
    const std::string where = card.empty() ? "the CPU" : label(context_.device(card));
    const std::string text = fmt::format("on {}, {}; {}", where, happened, done);
    context_.log(task.project, fmt::format("Task {}: {}", task.spec.name, text));
    context_.record({.device = card, .task = task.spec.name, .happened = happened, .done = done, .work_lost = lost});
    if (task.slot) context_.ports.slot_files.note(*task.slot, text);
}

void ExitHandler::requeue(Run& run, Seconds delay, const std::string& cause) {
    const TaskId id = run.task;
    active_tasks_.close(id);
    context_.indexed.edit(id, [&](Task& task) {
        task.running = false;
        task.not_before = context_.now().mono + delay;
        task.delay_cause = cause;
    });
    lifecycle_.advance(id);
    context_.replan_now();
}

void ExitHandler::give_up(TaskId id, Outcome outcome) {
    const Task& task = context_.task(id);
    if (task.stage > Stage::computing) return;
    auto run = context_.runs.find(id);
    if (run != context_.runs.end() && run->second.phase == Phase::preparing) {
        active_tasks_.close(id);
        run = context_.runs.end();
    }
    if (run == context_.runs.end() && !task.started) return lifecycle_.conclude(id, std::move(outcome));

    if (!task.outcome && run != context_.runs.end() && outcome.state == ReportState::compute_error)
        scores_.failed(run->second);
    if (!task.outcome) context_.indexed.edit(id, [&](Task& edited) { edited.outcome = std::move(outcome); });
    if (run == context_.runs.end()) return collect(active_tasks_.open(id, Phase::judging, {}, {}), task.outcome);
    if (run->second.phase != Phase::judging) active_tasks_.stop(run->second, Order::abort);
}

void ExitHandler::collect(Run& run, const std::optional<Outcome>& failure) {
    const CollectOptions options{!failure, context_.settings.options.stderr_head};
    const auto done = [this, failure](Run& same, const Result<Collected>& found) {
        if (!failure && found && !found->faults.empty()) return check_after_bad_output(same, *found);
        if (failure || (found && found->unwritable.empty()))
            return collected(same, failure.value_or(Outcome()), found.value_or(Collected()));
        const Error error = found ? Error{found->unwritable} : found.error();
        context_.pause_starts(error);
        // A quota or a failing disk shows only now. One that ended before this client started had no such trouble.
        if (found && may_have_cut_outputs(context_.now().mono - same.since, active_tasks_.of(same.task).adopted)) {
            active_tasks_.of(same.task).disk_trouble = error.message;
            return examine(same, {Kind::success});
        }
        const Task& task = context_.task(same.task);
        context_.log(task.project,
                     fmt::format("Could not collect the result of {}: {}. It is kept, and tried again in a minute",
                                 task.spec.name, error.message),
                     Severity::error);
        collect_again_[same.task] = context_.now().mono + 1min;
    };
    context_.ports.slot_files.collect(lifecycle_.final_plan(context_.task(run.task)), options,
                                      active_tasks_.observation<Result<Collected>>(run.task, done));
}

void ExitHandler::check_after_bad_output(Run& run, const Collected& found) {
    const auto verified = [this, found](Run& same, const Damaged& damaged) {
        const Task& task = context_.task(same.task);
        if (task.outcome) return collect(same, task.outcome);
        if (damaged) lifecycle_.distrust(task.project, *damaged);
        const auto replaced = lifecycle_.replaced_files(task, active_tasks_.of(task.id).began);
        if (!should_start_over(!replaced.empty(), active_tasks_.of(task.id).adopted, task.attempts))
            return collected(same, Outcome(), found);
        const std::string cause =
            "the application left no usable output" +
            (replaced.empty() ? " while no client ran"
                              : fmt::format(", and {} had been damaged on the disk", printable(join(replaced, ", "))));
        note(same, cause, "it runs again, and this is not counted");
        context_.indexed.edit(task.id, [](Task& edited) { ++edited.attempts.repairs; });
        lifecycle_.start_over(task.id);
        requeue(same, 0s, cause);
    };
    context_.ports.slot_files.verify(lifecycle_.slot_plan(context_.task(run.task)),
                                     active_tasks_.answer<Damaged>(run.task, verified));
}

void ExitHandler::collected(Run& run, Outcome outcome, const Collected& found) {
    const TaskId id = run.task;
    context_.indexed.edit(id, [&](Task& task) {
        task.saved = run.progress;
        if (outcome.succeeded()) task.saved.fraction = 1;
    });
    if (outcome.succeeded()) {
        if (!found.faults.empty()) {
            const FileFault& fault = found.faults.front();
            outcome = {ReportState::compute_error,
                       0,
                       fmt::format("output {}: {}", fault.file_name, fault.message),
                       {},
                       found.faults};
        }
        outcome.succeeded() ? scores_.succeeded(run) : scores_.failed(run);
    }
    outcome.stderr_text = found.stderr_text;
    outcome.peak_disk_bytes = found.disk_bytes;
    outcome.peak_memory_bytes = active_tasks_.of(id).peak_memory_bytes;
    outcome.peak_virtual_bytes = active_tasks_.of(id).peak_virtual_bytes;
    const bool succeeded = outcome.succeeded();
    active_tasks_.close(id);
    lifecycle_.conclude(id, std::move(outcome), succeeded ? found.outputs : std::vector<CollectedFile>());
}

void ExitHandler::step(NextWake& next_wake) {
    trials_.step(next_wake);
    std::erase_if(last_errors_, [&](const auto& entry) { return !context_.state().tasks.contains(entry.first); });
    follow_sandbox_settings();
    std::erase_if(collect_again_, [&](const auto& entry) {
        if (entry.second > context_.now().mono) {
            next_wake.at(entry.second);
            return false;
        }
        collect(context_.runs.at(entry.first), context_.task(entry.first).outcome);
        return true;
    });
}

}  // namespace holdfast
