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

ProcessEvents::ProcessEvents(Context& context, ActiveTasks& active_tasks, ExitHandler& exit_handler,
                             DeviceHealth& device_health, DiskFullGuard& disk)
    : context_(context),
      active_tasks_(active_tasks),
      exit_handler_(exit_handler),
      device_health_(device_health),
      disk_(disk) {
    context.ports.processes.listen(*this);
}

void ProcessEvents::process_started(TaskId id, int pid) {
    context_.replan_soon();
    Run& run = context_.runs.at(id);
    ActiveTask& active = active_tasks_.of(id);
    run.pid = pid;
    active.most_free_bytes = context_.host.disk_free_bytes;
    if (run.phase == Phase::starting) active_tasks_.set_phase(run, Phase::running);
    const auto is_beside = [&](const auto& entry) {
        return entry.second.phase != Phase::judging && share_a_card(run, entry.second);
    };
    const auto sharers = static_cast<int>(std::count_if(context_.runs.begin(), context_.runs.end(), is_beside));
    active.sharers = std::max(active.sharers, sharers);
    for (const auto& entry : context_.runs) {
        if (is_beside(entry))
            active_tasks_.of(entry.first).sharers = std::max(active_tasks_.of(entry.first).sharers, sharers);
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
    context_.log(task.project, fmt::format("{} on {}, with {}", what, names.empty() ? "the CPU" : join(names, " and "),
                                           label(context_.version(task.version))));
    if (!task.home.empty() && !std::is_permutation(cards.begin(), cards.end(), task.home.begin(), task.home.end())) {
        const auto old = context_.state().devices.find(task.home.front());
        const std::string from = old == context_.state().devices.end() ? task.home.front() : label(old->second);
        exit_handler_.note(run, "the task moved here from " + from,
                           resuming ? "it resumes from its checkpoint" : "it starts again");
    }
    context_.indexed.edit(id, [&](Task& edited) {
        edited.home = cards;
        edited.delay_cause.clear();
    });
}

void ProcessEvents::process_status(TaskId id, const AppStatus& status) {
    Run& run = context_.runs.at(id);
    ActiveTask& active = active_tasks_.of(id);
    const Task& task = context_.task(id);
    const MonoTime now = context_.now().mono;
    const Seconds elapsed = run.elapsed(now);
    if (run.usage.on_cards() && active_tasks_.has_slept(id)) context_.replan_now();

    const bool checkpointed = active.checkpoint_cpu
                                  ? status.checkpoint_cpu != *active.checkpoint_cpu
                                  : status.checkpoint_cpu > 0s && differs(status.checkpoint_cpu, task.saved.cpu);
    const double fraction = status.fraction ? std::clamp(*status.fraction, 0.0, 1.0) : run.progress.fraction;
    const bool progressed = std::exchange(run.progress.fraction, fraction) != fraction;
    active.checkpoint_cpu = status.checkpoint_cpu;
    run.progress.cpu = std::max(status.cpu, task.saved.cpu);
    checkpointed ? disk_.check() : disk_.check_if_stale();
    active.checkpoint_doubtful |= checkpointed && !active.disk_trouble.empty();
    if (!checkpointed && !progressed) return;

    const Seconds silence = elapsed - std::exchange(active.last_sign, elapsed);
    active.last_sign_time = now;
    if (silence > task.attempts.longest_silence) {
        context_.indexed.observe(
            id, [&](Task& edited) { edited.attempts.longest_silence = silence; });  // saved with the next checkpoint
    }
    if (!checkpointed) return;
    ++active.checkpoints;
    const auto note = [&](Task& edited) {
        const Seconds ran = elapsed - active.advanced.value_or(active.elapsed_before);
        if (note_checkpoint(edited.attempts, fraction > edited.saved.fraction, ran)) active.advanced = elapsed;
        edited.saved = {status.checkpoint_cpu, elapsed, fraction};
    };
    if (active.last_saved && elapsed < *active.last_saved + shortest_saving_gap) {
        context_.indexed.observe(id, note);
    } else {
        context_.indexed.edit(id, note);
        active.last_saved = elapsed;
    }
    if (context_.trial && context_.trial->task == id) context_.replan_now();
    context_.ports.clock.wake_at(now);  // to save it. A new plan is made only if a task waits for this
}

void ProcessEvents::process_finishing(TaskId id) {
    disk_.check();
    Run& run = context_.runs.at(id);
    const bool exclusive = std::any_of(run.claims.begin(), run.claims.end(), [&](const Claim& claim) {
        return context_.device(claim.card).card.exclusive_mode;
    });
    if (run.phase != Phase::running || exclusive || context_.version(context_.task(id).version).cue_distrusted) return;
    hand_cards_on(run);
}

// It is left to write its outputs, whatever it was told meanwhile, but its cards need not wait for that.
void ProcessEvents::process_wrote_finish_file(TaskId id) {
    Run& run = context_.runs.at(id);
    ActiveTask& active = active_tasks_.of(id);
    if ((active.killed && !active.adopted) || context_.task(id).outcome) return;
    active.killed.reset();  // an earlier client's supervisor waits for it too
    active.wrote_finish_file = true;
    active.kill_at.reset();
    if (run.phase == Phase::paused) active_tasks_.resume(run);
    if (run.phase != Phase::finishing) hand_cards_on(run);
}

void ProcessEvents::process_opened_card(TaskId id) {
    active_tasks_.of(id).opened_card = true;
    context_.ports.clock.wake_at(context_.now().mono);
}

void ProcessEvents::hand_cards_on(Run& run) {
    active_tasks_.set_phase(run, Phase::finishing);
    run.locked = false;
    context_.ports.processes.release_cards(run.task);
    context_.replan_now();
}

void ProcessEvents::process_lingering(TaskId id) {
    const Task& task = context_.task(id);
    context_.log(task.project,
                 fmt::format("Task {} has finished but does not exit; ending its process", task.spec.name));
    active_tasks_.of(id).asked = Asked::killed_long_after_finish;
    active_tasks_.stop(context_.runs.at(id), Order::kill);
}

void ProcessEvents::process_deaf(TaskId id) {
    Run& run = context_.runs.at(id);
    if (run.phase != Phase::running && run.phase != Phase::paused) return;
    active_tasks_.of(id).asked = Asked::killed_for_stall;
    active_tasks_.of(id).stall = "did not read the client's messages for three minutes";
    active_tasks_.stop(run, Order::kill);
}

// Whether it has finished, and another task has since taken each of its cards.
bool ProcessEvents::has_handed_on(const Run& run) const {
    const auto is_taken = [&](const Claim& claim) {
        return std::any_of(context_.runs.begin(), context_.runs.end(), [&](const auto& entry) {
            const Run& other = entry.second;
            return other.holds_cards() && std::count(other.claims.begin(), other.claims.end(), claim) > 0 &&
                   active_tasks_.of(other.task).began >= run.since;
        });
    };
    return run.phase == Phase::finishing && std::all_of(run.claims.begin(), run.claims.end(), is_taken);
}

void ProcessEvents::process_ended(TaskId id, const ProcessEnd& end) {
    Run& run = context_.runs.at(id);
    has_handed_on(run) ? context_.replan_soon() : context_.replan_now();
    disk_.check();
    exit_handler_.ended(run, end);
}

void ProcessEvents::card_wanted(const DeviceId& card, bool wanted) {
    if (!context_.state().devices.contains(card)) return;
    Device& device = context_.indexed.observe(card);
    if (std::exchange(device.wanted_elsewhere, wanted) == wanted) return;
    if (!context_.settings.personal) {
        context_.log(fmt::format(fmt::runtime(wanted ? "A user's own job wants {}; giving way" : "{} is free again"),
                                 label(device)));
    }
    device.locked_until = {};
    context_.replan_now();
}

void ProcessEvents::take_back_cards(Run& run) {
    AppVersion& version = context_.indexed.edit(context_.task(run.task).version);
    version.cue_distrusted = true;
    context_.log(version.project, fmt::format("{} was still running {} after it said that it had finished. From now on "
                                              "its card is handed on only when it has exited",
                                              label(version), describe(longest_handover)));
    for (auto& [id, other] : context_.runs) {
        if (!share_a_card(run, other) || active_tasks_.of(id).began < run.since || !other.holds_cards()) continue;
        if (other.phase != Phase::preparing)
            active_tasks_.stop(other, Order::quit,
                               Reason{Why::card_full, label(context_.device(other.claims[0].card))});
    }
    active_tasks_.set_phase(run, active_tasks_.of(run.task).asked == Asked::nothing ? Phase::running : Phase::stopping);
    context_.replan_now();
}

void ProcessEvents::declare_stuck(const Run& run) {
    active_tasks_.of(run.task).stuck = true;
    exit_handler_.note(run, fmt::format("its process is still there {} after being killed", describe(longest_death)),
                       "the task is kept until the process has gone");
    for (const Claim& claim : run.claims) device_health_.set_stuck(claim.card, true);
    context_.replan_now();
}

void ProcessEvents::step(NextWake& next_wake) {
    const MonoTime now = context_.now().mono;
    const auto is_due = [&](MonoTime time) {
        if (time > now) next_wake.at(time);
        return time <= now;
    };
    for (auto& [id, run] : context_.runs) {
        if (run.phase == Phase::judging) continue;
        const ActiveTask& active = active_tasks_.of(id);
        if (run.phase == Phase::finishing && !active.wrote_finish_file && is_due(run.since + longest_handover))
            take_back_cards(run);
        if (active.kill_at && is_due(*active.kill_at)) active_tasks_.stop(run, Order::kill);
        if (active.killed && !active.stuck && is_due(*active.killed + longest_death)) declare_stuck(run);
    }
}

}  // namespace holdfast
