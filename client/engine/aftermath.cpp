#include "client/engine/aftermath.h"

#include <algorithm>
#include <cerrno>

#include "client/policy/estimate.h"

namespace holdfast {
namespace {

using namespace std::chrono_literals;
using Kind = Ending::Kind;
using Action = Verdict::Action;

constexpr int lacks_library = 127;  // the loader's exit code

// The host's fault, which the next task would meet as well.
bool is_shortage(int code) {
    constexpr int shortages[] = {ENOSPC, EDQUOT, EAGAIN, ENOMEM, EMFILE, ENFILE};
    return std::count(std::begin(shortages), std::end(shortages), code) > 0;
}

// A version that has worked here fails for some other reason, whatever it prints.
std::string denial_in(const ProcessEnd& end, const Ending& ending, const AppVersion& version) {
    if (!end.sandboxed || version.has_succeeded || ending.hint.hint == Hint::unsuitable) return {};
    if (ending.kind == Kind::not_started) return end.code == EACCES ? end.detail : "";
    return ending.kind == Kind::error ? sign_of_denial(end.stderr_tail) : "";
}

}  // namespace

Aftermath::Aftermath(Context& context, Vigils& vigils, Fleet& fleet, Lifecycle& lifecycle)
    : context_(context), vigils_(vigils), fleet_(fleet), lifecycle_(lifecycle) {}

void Aftermath::ended(Run& run, const ProcessEnd& end) {
    const Task& task = context_.task(run.task);
    const Vigil& vigil = vigils_.of(run.task);
    vigils_.set_phase(run, Phase::judging);
    if (vigil.stuck) {
        for (const Claim& claim : run.claims) fleet_.set_stuck(claim.card, false);
    }
    if (task.outcome) return collect(run, task.outcome);

    Ending ending = read_ending(end, vigil.asked, run.usage.on_cards());
    if (ending.kind == Kind::success && vigil.numbering == Numbering::host) numberings_.worked(run);
    if (ending.kind == Kind::success) return collect(run, std::nullopt);
    if (ending.kind == Kind::stopped) return requeue(run, 0s, {});
    if (ending.kind == Kind::card_busy) {
        for (const Claim& claim : run.claims) {
            if (run.claims.size() > 1 && claim.card != end.detail) continue;
            context_.ledger.observe(claim.card).locked_until = context_.now().mono + 5s;
        }
        context_.ledger.edit(run.task, [](Task& edited) { edited.running = false; });
        return vigils_.close(run.task);
    }
    if (ending.kind == Kind::not_started && is_shortage(end.code)) {
        context_.pause_starts(end.detail);
        return requeue(run, 0s, {});
    }
    const std::string denial = denial_in(end, ending, context_.version(task.version));
    const bool never_ran =
        ending.kind == Kind::not_started || (end.how == ProcessEnd::How::exited && end.code == lacks_library);
    if (never_ran && denial.empty() && context_.version(task.version).own) {
        note(run, ending.what, "it waits, since the program comes from app_info.xml and only its user can mend it");
        return requeue(run, 10min, ending.what);
    }
    if (ending.kind == Kind::stall) ending.what = vigil.stall;
    if (run.claims.empty() || ending.kind == Kind::not_started) return decide(run, ending, std::nullopt, denial);
    fleet_.test(cards_of(run),
                vigils_.answer<ProbeResult>(run.task, [this, ending, denial](Run& same, ProbeResult probe) {
                    decide(same, ending, std::move(probe), denial);
                }));
}

void Aftermath::decide(Run& run, const Ending& ending, std::optional<ProbeResult> probe, const std::string& denial) {
    const Task& task = context_.task(run.task);
    if (task.outcome) return collect(run, task.outcome);

    const Vigil& vigil = vigils_.of(run.task);
    Circumstances known{.probe = std::move(probe),
                        .slept = vigils_.has_slept(run.task),
                        .checkpointed = vigil.checkpoints > 0,
                        .sharers = vigil.sharers,
                        .now = context_.now().wall};
    for (const Claim& claim : run.claims) {
        if (known.card.empty()) known.card = claim.card;
        if (known.xid.empty()) known.xid = fleet_.xid_since(claim.card, vigil.began);
    }
    const bool card_is_well = known.probe && known.probe->verdict == ProbeResult::Verdict::passed;
    if (card_is_well && ending.kind == Kind::error && !known.checkpointed && numberings_.failed(run)) {
        note(run, "the application " + ending.what,
             "restarted with other card numbers, as it may have been on the wrong card");
        return requeue(run, 0s, {});
    }
    if (!denial.empty() && known.xid.empty() && (card_is_well || !known.probe))
        return hold_for_sandbox(run, ending, denial);
    const Verdict verdict = judge(ending, known, task.attempts);
    // A card that a task gives up on is marked down at once, or it could spoil the whole queue before the first report.
    // If the task then fails elsewhere too, the mark is taken back.
    if (verdict.action == Action::report && context_.state().devices.contains(task.attempts.avoid)) {
        int& failures = context_.ledger.edit(PairingKey{task.version, task.attempts.avoid}).failures_in_a_row;
        failures = std::max(0, failures - 1);
    }
    if (!verdict.attempts.avoid.empty() && task.attempts.avoid.empty()) keep_score(run, false);
    context_.ledger.edit(run.task, [&](Task& edited) { edited.attempts = verdict.attempts; });
    note(run, verdict.cause, verdict.response);

    switch (verdict.action) {
        case Action::report: {
            Outcome outcome{ReportState::compute_error, verdict.exit_status, verdict.cause};
            keep_score(run, false);
            context_.ledger.edit(run.task, [&](Task& edited) { edited.outcome = outcome; });
            return collect(run, outcome);
        }
        case Action::bar_card:
            for (const Claim& claim : run.claims) bar(context_.version(task.version), claim.card, ending.hint.line);
            break;
        case Action::share_less:
            for (const Claim& claim : run.claims)
                context_.ledger.edit(PairingKey{task.version, claim.card}).most_at_once = vigil.sharers;
            break;
        case Action::restart:
        case Action::await_card: break;
    }
    requeue(run, verdict.delay, verdict.cause);
}

void Aftermath::hold_for_sandbox(Run& run, const Ending& ending, const std::string& denial) {
    follow_sandbox_settings();
    const AppVersion& version = context_.version(context_.task(run.task).version);
    const std::string cause = fmt::format("the application {} (\"{}\")", ending.what, denial);
    if (version.has_succeeded || sandboxings_.at(version.project).since > vigils_.of(run.task).began) {
        note(run, cause, "restarted, as the sandbox may no longer be in its way");
        return requeue(run, 0s, {});
    }
    note(run, cause, "it waits, since the sandbox seems to be in its way");
    if (version.denied.empty()) {
        context_.say(version.project,
                     fmt::format("The sandbox seems to be in the way of {}: {}. Its tasks are kept. If you trust the "
                                 "project, add <project><url>{}</url>…</project> to holdfast.xml, with the path as "
                                 "<allow_read> or <allow_write>, or with <sandbox>0</sandbox>",
                                 label(version), denial, context_.project(version.project).url),
                     Severity::notice);
    }
    context_.ledger.edit(version.id).denied = denial;
    requeue(run, 0s, {});
}

void Aftermath::follow_sandbox_settings() {
    const auto& projects = context_.state().projects;
    std::erase_if(sandboxings_, [&](const auto& entry) { return !projects.contains(entry.first); });
    for (const auto& [id, project] : projects) {
        SandboxChoice choice = sandbox_choice(context_.settings.own, project.url);
        Sandboxing& known = sandboxings_.try_emplace(id, Sandboxing{choice, {}}).first->second;
        if (known.choice == choice) continue;
        known = {std::move(choice), context_.now().mono};
        for (const auto& [key, version] : context_.ledger.holdings(id).versions) {
            if (context_.version(version).denied.empty()) continue;
            context_.ledger.edit(version).denied.clear();
            context_.poke();
        }
    }
}

void Aftermath::bar(const AppVersion& version, const DeviceId& card, const std::string& evidence) {
    const Device& device = context_.device(card);
    Pairing& pairing = context_.ledger.edit(PairingKey{version.id, card});
    pairing.barred = evidence;
    pairing.barred_with_driver = device.card.driver_version;
    context_.say(version.project,
                 fmt::format("{} does not suit {}: {}. Its tasks will use another card if there is one", label(version),
                             label(device), evidence),
                 Severity::notice);
}

void Aftermath::note(const Run& run, const std::string& happened, const std::string& done) {
    const Task& task = context_.task(run.task);
    const Seconds lost = std::max(run.elapsed(context_.now().mono) - task.saved.elapsed, Seconds());
    const DeviceId card = run.claims.empty() ? DeviceId() : run.claims.front().card;
    const std::string where = card.empty() ? "the CPU" : label(context_.device(card));
    const std::string text = fmt::format("on {}, {}; {}", where, happened, done);
    context_.say(task.project, fmt::format("Task {}: {}", task.spec.name, text));
    context_.record({.device = card, .task = task.spec.name, .happened = happened, .done = done, .work_lost = lost});
    if (task.slot) context_.ports.workspace.note(*task.slot, text);
}

void Aftermath::requeue(Run& run, Seconds delay, const std::string& cause) {
    const TaskId id = run.task;
    vigils_.close(id);
    context_.ledger.edit(id, [&](Task& task) {
        task.running = false;
        task.not_before = context_.now().mono + delay;
        task.delay_cause = cause;
    });
    lifecycle_.advance(id);
    context_.poke();
}

void Aftermath::give_up(TaskId id, Outcome outcome) {
    const Task& task = context_.task(id);
    if (task.stage > Stage::computing) return;
    auto run = context_.runs.find(id);
    if (run != context_.runs.end() && run->second.phase == Phase::preparing) {
        vigils_.close(id);
        run = context_.runs.end();
    }
    if (run == context_.runs.end() && !task.started) return lifecycle_.conclude(id, std::move(outcome));

    if (!task.outcome && run != context_.runs.end() && outcome.state == ReportState::compute_error)
        keep_score(run->second, false);
    if (!task.outcome) context_.ledger.edit(id, [&](Task& edited) { edited.outcome = std::move(outcome); });
    if (run == context_.runs.end()) return collect(vigils_.open(id, Phase::judging, {}, {}), task.outcome);
    if (run->second.phase != Phase::judging) vigils_.stop(run->second, Order::abort);
}

void Aftermath::collect(Run& run, const std::optional<Outcome>& failure) {
    const CollectOptions options{!failure, context_.settings.options.stderr_head};
    const auto done = [this, failure](Run& same, const Result<Collected>& found) {
        if (found || failure) return collected(same, failure.value_or(Outcome()), found.value_or(Collected()));
        const Task& task = context_.task(same.task);
        context_.say(task.project,
                     fmt::format("Could not collect the result of {}: {}. It is kept, and tried again in a minute",
                                 task.spec.name, found.error().message),
                     Severity::error);
        context_.pause_starts(found.error().message);
        collect_again_[same.task] = context_.now().mono + 1min;
    };
    context_.ports.workspace.collect(lifecycle_.final_plan(context_.task(run.task)), options,
                                     vigils_.observation<Result<Collected>>(run.task, done));
}

void Aftermath::collected(Run& run, Outcome outcome, const Collected& found) {
    const TaskId id = run.task;
    context_.ledger.edit(id, [&](Task& task) {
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
        keep_score(run, outcome.succeeded());
    }
    outcome.stderr_text = found.stderr_text;
    outcome.peak_disk_bytes = found.disk_bytes;
    outcome.peak_memory_bytes = vigils_.of(id).peak_memory_bytes;
    const bool succeeded = outcome.succeeded();
    vigils_.close(id);
    lifecycle_.conclude(id, std::move(outcome), succeeded ? found.outputs : std::vector<CollectedFile>());
}

void Aftermath::keep_score(const Run& run, bool succeeded) {
    const Task& task = context_.task(run.task);
    const AppVersion& version = context_.version(task.version);

    if (succeeded && !version.has_succeeded) {
        AppVersion& proven = context_.ledger.edit(version.id);
        proven.has_succeeded = true;
        proven.denied.clear();
    }
    for (const DeviceId& card : run.claims.empty() ? std::vector<DeviceId>{cpu_device} : cards_of(run)) {
        Pairing& pairing = context_.ledger.edit(PairingKey{task.version, card});
        pairing.failures_in_a_row = succeeded ? 0 : pairing.failures_in_a_row + 1;
        if (succeeded) pairing.seconds_per_flop = learn_speed(pairing.seconds_per_flop, task);

        const Seconds hold = hold_after(pairing.failures_in_a_row);
        pairing.held_until = context_.now().mono + hold;
        if (hold == 0s) continue;
        const std::string happened =
            fmt::format("{} tasks of {} failed in a row", pairing.failures_in_a_row, label(version));
        const std::string done = "it is held back for " + describe(hold);
        const bool on_card = !run.claims.empty();
        context_.say(task.project,
                     fmt::format("{} on {}; {}", happened, on_card ? label(context_.device(card)) : "the CPU", done),
                     Severity::notice);
        context_.record({.device = on_card ? card : DeviceId(), .happened = happened, .done = done});
    }
}

void Aftermath::step(Agenda& agenda) {
    follow_sandbox_settings();
    std::erase_if(collect_again_, [&](const auto& entry) {
        if (entry.second > context_.now().mono) {
            agenda.at(entry.second);
            return false;
        }
        collect(context_.runs.at(entry.first), context_.task(entry.first).outcome);
        return true;
    });
}

}  // namespace holdfast
