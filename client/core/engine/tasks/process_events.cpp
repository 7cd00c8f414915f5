#include "client/core/engine/tasks/process_events.h"

#include <algorithm>

#include "api/base/text.h"

namespace holdfast {
namespace {

using namespace std::chrono_literals;

constexpr Seconds longest_handover = 10s;
constexpr Seconds longest_death = 30s;
// Of checkpoints that come faster, some wait in memory. A kill then loses their times, and none of their work.
constexpr Seconds shortest_saving_gap = 10s;

// Times come back from the application rounded to seven digits.
bool differs(Seconds reported, Seconds given) {
    return std::chrono::abs(reported - given) > given * 1e-6 + 2us;
}

}  // namespace

Tracker::Tracker(Context& context, Vigils& vigils, Aftermath& aftermath, Fleet& fleet, DiskGuard& disk)
    : context_(context), vigils_(vigils), aftermath_(aftermath), fleet_(fleet), disk_(disk) {
    context.ports.processes.listen(*this);
}

void Tracker::process_started(TaskId id, int pid) {
    context_.nudge();
    Run& run = context_.runs.at(id);
    Vigil& vigil = vigils_.of(id);
    run.pid = pid;
    vigil.most_free_bytes = context_.host.disk_free_bytes;
    if (run.phase == Phase::starting) vigils_.set_phase(run, Phase::running);
    const auto is_beside = [&](const auto& entry) {
        return entry.second.phase != Phase::judging && share_a_card(run, entry.second);
    };
    const auto sharers = static_cast<int>(std::count_if(context_.runs.begin(), context_.runs.end(), is_beside));
    vigil.sharers = std::max(vigil.sharers, sharers);
    for (const auto& entry : context_.runs) {
        if (is_beside(entry)) vigils_.of(entry.first).sharers = std::max(vigils_.of(entry.first).sharers, sharers);
    }

    const Task& task = context_.task(id);
    const std::vector<DeviceId> cards = cards_of(run);
    std::vector<std::string> names;
    names.reserve(cards.size());
    for (const DeviceId& card : cards) names.push_back(label(context_.device(card)));
    const bool resuming = task.saved.elapsed > 0s;
    const std::string what = resuming
                                 ? fmt::format("Resuming {} from {:.0f} %", task.spec.name, task.saved.fraction * 100)
                                 : "Starting " + task.spec.name;
    context_.say(task.project, fmt::format("{} on {}, with {}", what, names.empty() ? "the CPU" : join(names, " and "),
                                           label(context_.version(task.version))));
    if (!task.home.empty() && !std::is_permutation(cards.begin(), cards.end(), task.home.begin(), task.home.end())) {
        const auto old = context_.state().devices.find(task.home.front());
        const std::string from = old == context_.state().devices.end() ? task.home.front() : label(old->second);
        aftermath_.note(run, "the task moved here from " + from,
                        resuming ? "it resumes from its checkpoint" : "it starts again");
    }
    context_.ledger.edit(id, [&](Task& edited) {
        edited.home = cards;
        edited.delay_cause.clear();
    });
}

void Tracker::process_status(TaskId id, const AppStatus& status) {
    Run& run = context_.runs.at(id);
    Vigil& vigil = vigils_.of(id);
    const Task& task = context_.task(id);
    const MonoTime now = context_.now().mono;
    const Seconds elapsed = run.elapsed(now);
    if (run.usage.on_cards() && vigils_.has_slept(id)) context_.poke();

    const bool checkpointed = vigil.checkpoint_cpu
                                  ? status.checkpoint_cpu != *vigil.checkpoint_cpu
                                  : status.checkpoint_cpu > 0s && differs(status.checkpoint_cpu, task.saved.cpu);
    const double fraction = status.fraction ? std::clamp(*status.fraction, 0.0, 1.0) : run.progress.fraction;
    const bool progressed = std::exchange(run.progress.fraction, fraction) != fraction;
    vigil.checkpoint_cpu = status.checkpoint_cpu;
    run.progress.cpu = std::max(status.cpu, task.saved.cpu);
    checkpointed ? disk_.check() : disk_.check_if_stale();
    vigil.checkpoint_doubtful |= checkpointed && !vigil.disk_trouble.empty();
    if (!checkpointed && !progressed) return;

    const Seconds silence = elapsed - std::exchange(vigil.last_sign, elapsed);
    vigil.last_sign_time = now;
    if (silence > task.attempts.longest_silence) {
        context_.ledger.observe(
            id, [&](Task& edited) { edited.attempts.longest_silence = silence; });  // saved with the next checkpoint
    }
    if (!checkpointed) return;
    ++vigil.checkpoints;
    const auto note = [&](Task& edited) {
        const Seconds ran = elapsed - vigil.advanced.value_or(vigil.elapsed_before);
        if (note_checkpoint(edited.attempts, fraction > edited.saved.fraction, ran)) vigil.advanced = elapsed;
        edited.saved = {status.checkpoint_cpu, elapsed, fraction};
    };
    if (vigil.last_saved && elapsed < *vigil.last_saved + shortest_saving_gap) {
        context_.ledger.observe(id, note);
    } else {
        context_.ledger.edit(id, note);
        vigil.last_saved = elapsed;
    }
    if (context_.trial && context_.trial->task == id) context_.poke();
    context_.ports.clock.wake_at(now);  // to save it. A new plan is made only if a task waits for this
}

void Tracker::process_finishing(TaskId id) {
    disk_.check();
    Run& run = context_.runs.at(id);
    const bool exclusive = std::any_of(run.claims.begin(), run.claims.end(), [&](const Claim& claim) {
        return context_.device(claim.card).card.exclusive_mode;
    });
    if (run.phase != Phase::running || exclusive || context_.version(context_.task(id).version).cue_distrusted) return;
    hand_cards_on(run);
}

// It is left to write its outputs, whatever it was told meanwhile, but its cards need not wait for that.
void Tracker::process_wrote_finish_file(TaskId id) {
    Run& run = context_.runs.at(id);
    Vigil& vigil = vigils_.of(id);
    if ((vigil.killed && !vigil.adopted) || context_.task(id).outcome) return;
    vigil.killed.reset();  // an earlier client's supervisor waits for it too
    vigil.wrote_finish_file = true;
    vigil.kill_at.reset();
    if (run.phase == Phase::paused) vigils_.resume(run);
    if (run.phase != Phase::finishing) hand_cards_on(run);
}

void Tracker::process_opened_card(TaskId id) {
    vigils_.of(id).opened_card = true;
    context_.ports.clock.wake_at(context_.now().mono);
}

void Tracker::hand_cards_on(Run& run) {
    vigils_.set_phase(run, Phase::finishing);
    run.locked = false;
    context_.ports.processes.release_cards(run.task);
    context_.poke();
}

void Tracker::process_lingering(TaskId id) {
    const Task& task = context_.task(id);
    context_.say(task.project,
                 fmt::format("Task {} has finished but does not exit; ending its process", task.spec.name));
    vigils_.of(id).asked = Asked::killed_long_after_finish;
    vigils_.stop(context_.runs.at(id), Order::kill);
}

void Tracker::process_deaf(TaskId id) {
    Run& run = context_.runs.at(id);
    if (run.phase != Phase::running && run.phase != Phase::paused) return;
    vigils_.of(id).asked = Asked::killed_for_stall;
    vigils_.of(id).stall = "did not read the client's messages for three minutes";
    vigils_.stop(run, Order::kill);
}

// Whether it has finished, and another task has since taken each of its cards.
bool Tracker::has_handed_on(const Run& run) const {
    const auto is_taken = [&](const Claim& claim) {
        return std::any_of(context_.runs.begin(), context_.runs.end(), [&](const auto& entry) {
            const Run& other = entry.second;
            return other.holds_cards() && std::count(other.claims.begin(), other.claims.end(), claim) > 0 &&
                   vigils_.of(other.task).began >= run.since;
        });
    };
    return run.phase == Phase::finishing && std::all_of(run.claims.begin(), run.claims.end(), is_taken);
}

void Tracker::process_ended(TaskId id, const ProcessEnd& end) {
    Run& run = context_.runs.at(id);
    has_handed_on(run) ? context_.nudge() : context_.poke();
    disk_.check();
    aftermath_.ended(run, end);
}

void Tracker::card_wanted(const DeviceId& card, bool wanted) {
    if (!context_.state().devices.contains(card)) return;
    Device& device = context_.ledger.observe(card);
    if (std::exchange(device.wanted_elsewhere, wanted) == wanted) return;
    if (!context_.settings.personal) {
        context_.say(fmt::format(fmt::runtime(wanted ? "A user's own job wants {}; giving way" : "{} is free again"),
                                 label(device)));
    }
    device.locked_until = {};
    context_.poke();
}

void Tracker::take_back_cards(Run& run) {
    AppVersion& version = context_.ledger.edit(context_.task(run.task).version);
    version.cue_distrusted = true;
    context_.say(version.project, fmt::format("{} was still running {} after it said that it had finished. From now on "
                                              "its card is handed on only when it has exited",
                                              label(version), describe(longest_handover)));
    for (auto& [id, other] : context_.runs) {
        if (!share_a_card(run, other) || vigils_.of(id).began < run.since || !other.holds_cards()) continue;
        if (other.phase != Phase::preparing)
            vigils_.stop(other, Order::quit, Reason{Why::card_full, label(context_.device(other.claims[0].card))});
    }
    vigils_.set_phase(run, vigils_.of(run.task).asked == Asked::nothing ? Phase::running : Phase::stopping);
    context_.poke();
}

void Tracker::declare_stuck(const Run& run) {
    vigils_.of(run.task).stuck = true;
    aftermath_.note(run, fmt::format("its process is still there {} after being killed", describe(longest_death)),
                    "the task is kept until the process has gone");
    for (const Claim& claim : run.claims) fleet_.set_stuck(claim.card, true);
    context_.poke();
}

void Tracker::step(Agenda& agenda) {
    const MonoTime now = context_.now().mono;
    const auto is_due = [&](MonoTime time) {
        if (time > now) agenda.at(time);
        return time <= now;
    };
    for (auto& [id, run] : context_.runs) {
        if (run.phase == Phase::judging) continue;
        const Vigil& vigil = vigils_.of(id);
        if (run.phase == Phase::finishing && !vigil.wrote_finish_file && is_due(run.since + longest_handover))
            take_back_cards(run);
        if (vigil.kill_at && is_due(*vigil.kill_at)) vigils_.stop(run, Order::kill);
        if (vigil.killed && !vigil.stuck && is_due(*vigil.killed + longest_death)) declare_stuck(run);
    }
}

}  // namespace holdfast
