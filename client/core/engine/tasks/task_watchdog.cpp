#include "client/core/engine/tasks/task_watchdog.h"

#include <algorithm>

#include "client/core/policy/recovery/stall.h"
#include "client/core/policy/resource_usage.h"
#include "client/core/policy/runtime_estimate.h"
#include "client/core/policy/schedule/usage_change.h"
#include "client/core/policy/task_limits.h"

namespace holdfast {
namespace {

using namespace std::chrono_literals;

constexpr Seconds first_location = 500ms;
constexpr Seconds longest_location_gap = 5min;
constexpr Seconds shortest_memory_gap = 10s;
constexpr Seconds longest_memory_gap = 1min;  // while its use is steady
constexpr Seconds disk_gap = 5min;

// A check may come a little early, so that all tasks' checks come to share one turn.
bool is_due(Seconds elapsed, Seconds time, Seconds gap) {
    return elapsed >= time - (gap >= longest_memory_gap ? longest_memory_gap * 0.9 : 0s);
}

}  // namespace

TaskWatchdog::TaskWatchdog(Context& context, ActiveTasks& active_tasks, DeviceHealth& device_health,
                           TaskLifecycle& lifecycle, ExitHandler& exit_handler)
    : context_(context),
      active_tasks_(active_tasks),
      device_health_(device_health),
      lifecycle_(lifecycle),
      exit_handler_(exit_handler) {}

void TaskWatchdog::step(bool changed, NextWake& next_wake) {
    std::erase_if(schedules_, [&](const auto& entry) { return !context_.runs.contains(entry.first); });
    const MonoTime now = context_.now().mono;
    for (auto& [id, run] : context_.runs) {
        const bool alive = run.phase == Phase::running || run.phase == Phase::paused;
        if (alive && run.usage.on_cards() && active_tasks_.has_slept(id)) {
            exit_handler_.note(run, "the computer slept, which GPU contexts do not survive",
                               "restarted, and not counted");
            active_tasks_.stop(run, Order::kill);
        }
        if (std::exchange(active_tasks_.of(id).measure_wanted, false) && run.phase != Phase::judging) measure(run);
        if (run.phase != Phase::running) continue;
        Schedule& round = schedules_[id];
        if (const ActiveTask& active = active_tasks_.of(id); round.serial != active.serial) {
            const Seconds start = active.elapsed_before;
            round = {active.serial, start + first_location, first_location,
                     start + 2s,    shortest_memory_gap,    start + disk_gap};
        }
        if (changed) round.next_silence = {};
        if (std::exchange(active_tasks_.of(id).opened_card, false)) {
            round.next_location = run.elapsed(now);
            round.location_gap = first_location / 2;
        }
        // A little late, so that rounding cannot make a check come just before it is due, over and over.
        if (const auto next = inspect(run, round); next && !run.resting)
            next_wake.at(now + (*next - run.elapsed(now)) + 1ms);
    }
}

// Gives the elapsed time of the next check.
std::optional<Seconds> TaskWatchdog::inspect(Run& run, Schedule& round) {
    const Seconds elapsed = run.elapsed(context_.now().mono);
    if (!check_limits(run, round, elapsed)) return std::nullopt;
    Seconds next = std::min(round.next_memory, round.next_disk);
    if (!run.claims.empty()) {
        if (is_due(elapsed, round.next_location, round.location_gap)) {
            round.location_gap = std::min(round.location_gap * 2, longest_location_gap);
            round.next_location = elapsed + round.location_gap;
            locate(run, active_tasks_.observation<DeviceUse>(
                            run.task, [this](Run& same, const DeviceUse& where) { located(same, where); }));
        }
        next = std::min(next, round.next_location);
    }
    return std::min(next, check_silence(run, round, elapsed).value_or(next));
}

void TaskWatchdog::measure(const Run& run) {
    const auto measured = [this](Run& same, double bytes) {
        // Given time to quit, it would go on writing.
        if (same.phase != Phase::judging && exit_handler_.measured(same, bytes)) active_tasks_.stop(same, Order::kill);
    };
    context_.ports.slot_files.measure(lifecycle_.slot_plan(context_.task(run.task)),
                                      active_tasks_.observation<double>(run.task, measured));
}

Seconds TaskWatchdog::time_allowed(const Run& run) {
    const Task& task = context_.task(run.task);
    const Snapshot snapshot = context_.snapshot();
    if (const Seconds promised = time_limit(snapshot, task, nullptr); promised > task.time_limit)
        context_.indexed.edit(task.id, [&](Task& edited) { edited.time_limit = promised; });
    const Seconds allowed = time_limit_of_run(snapshot, run);
    if (allowed > task.time_allowed && allowed != Seconds::max())
        context_.indexed.edit(task.id, [&](Task& edited) { edited.time_allowed = allowed; });
    return allowed;
}

bool TaskWatchdog::check_limits(Run& run, Schedule& round, Seconds elapsed) {
    if (is_due(elapsed, round.next_disk, disk_gap)) {
        round.next_disk = elapsed + disk_gap;
        measure(run);
    }
    if (!is_due(elapsed, round.next_memory, round.memory_gap)) return true;

    const Task& task = context_.task(run.task);
    const Snapshot snapshot = context_.snapshot();
    const Seconds limit = time_allowed(run);
    const double memory_before = run.memory_bytes;
    if (const auto usage = context_.ports.processes.usage(task.id)) {
        run.memory_bytes = usage->memory_bytes;
        run.virtual_bytes = usage->virtual_bytes;
        run.swap_bytes = usage->swap_bytes;
    }
    ActiveTask& active = active_tasks_.of(task.id);
    active.peak_memory_bytes = std::max(active.peak_memory_bytes, run.memory_bytes);
    active.peak_virtual_bytes = std::max(active.peak_virtual_bytes, run.virtual_bytes);
    const bool grows = run.memory_bytes > memory_before * 1.01;
    if (grows) context_.replan_soon();  // the tasks may no longer fit together
    round.memory_gap = grows ? shortest_memory_gap : std::min(round.memory_gap * 2, longest_memory_gap);
    round.next_memory = std::min(elapsed + round.memory_gap, std::max(limit, elapsed + 1s));

    const double bound = context_.project(task.project).strict_memory_bound ? task.spec.memory_bound_bytes : 0;
    if (auto outcome = exceeded_limit({limit, most_memory(snapshot), bound}, elapsed, run.memory_bytes))
        exit_handler_.give_up(run.task, std::move(*outcome));
    return run.phase == Phase::running;
}

void TaskWatchdog::locate(const Run& run, Callback<DeviceUse> done) {
    const auto usage = context_.ports.processes.usage(run.task);
    context_.ports.drivers.locate(usage ? usage->pids : std::vector{run.pid}, std::move(done));
}

void TaskWatchdog::located(Run& run, const DeviceUse& where) {
    if (where.cards.empty() || run.phase != Phase::running) return;
    const AppVersion& version = context_.version(context_.task(run.task).version);
    if (where.memory_bytes > version.measured_card_memory_bytes * 1.01) {
        context_.indexed.edit(version.id).measured_card_memory_bytes = *where.memory_bytes;
        context_.replan_now();
    }
    const std::vector<DeviceId> own = cards_of(run);
    if (std::find_first_of(own.begin(), own.end(), where.cards.begin(), where.cards.end()) != own.end()) {
        exit_handler_.numberings().worked(run);
        Schedule& round = schedules_.at(run.task);
        round.location_gap = std::min(round.location_gap * 4, longest_location_gap);
        round.next_location = run.elapsed(context_.now().mono) + round.location_gap;
        return;
    }

    const auto other = context_.state().devices.find(where.cards.front());
    const std::string place = other == context_.state().devices.end() ? where.cards.front() : label(other->second);
    const std::string happened = "the application was found running on " + place;
    if (exit_handler_.numberings().strayed(run)) {
        exit_handler_.note(
            run, happened,
            version.host_numbering
                ? fmt::format("restarted; {} sets its own mask, and is given the host's card numbers from now on",
                              label(version))
                : "restarted behind a mask");
    } else {
        exit_handler_.note(run, happened, "stopped; this version will not be given this card again");
        exit_handler_.scores().bar(version, own.front(),
                                   fmt::format("it runs on {}, whichever card it is given", place));
    }
    active_tasks_.stop(run, Order::kill);
}

bool TaskWatchdog::is_card_in_trouble(const Run& run) {
    return std::any_of(run.claims.begin(), run.claims.end(), [&](const Claim& claim) {
        const Health health = context_.device(claim.card).health;
        return health == Health::out || health == Health::absent ||
               !device_health_.xid_since(claim.card, active_tasks_.of(run.task).last_sign_time).empty();
    });
}

std::optional<Seconds> TaskWatchdog::check_silence(Run& run, Schedule& round, Seconds elapsed) {
    // Looking again well before that spares a task that is well a turn of its own.
    if (elapsed + longest_memory_gap < round.next_silence) return round.next_silence;
    const auto limit =
        stall_limit(context_.settings.own.stall_timeout, context_.task(run.task).attempts, is_card_in_trouble(run));
    const Seconds due = std::max(active_tasks_.of(run.task).last_sign + limit.value_or(0s), round.quiet_until);
    if (!limit || elapsed < due) {
        round.examination.reset();
        round.next_silence = due;
        return limit ? std::optional(due) : std::nullopt;
    }
    if (!round.examination) {
        round.examination = {elapsed, context_.ports.processes.usage(run.task).value_or(TreeUsage()).cpu};
    }
    const Seconds verdict_due = round.examination->from + stall_examination(*limit);
    if (elapsed < verdict_due) return verdict_due;
    if (std::exchange(round.examination->asked, true)) return std::nullopt;
    round.quiet_until = elapsed;
    if (run.claims.empty()) {
        judge_silence(run, {});
    } else {
        locate(run, active_tasks_.answer<DeviceUse>(
                        run.task, [this](Run& same, const DeviceUse& where) { judge_silence(same, where); }));
    }
    return std::nullopt;
}

void TaskWatchdog::judge_silence(Run& run, const DeviceUse& where) {
    Schedule& round = schedules_.at(run.task);
    ActiveTask& active = active_tasks_.of(run.task);
    const auto examination = std::exchange(round.examination, std::nullopt);
    if (!examination || run.phase != Phase::running || active.last_sign > examination->from) return;

    const Task& task = context_.task(run.task);
    const Seconds elapsed = run.elapsed(context_.now().mono);
    const Seconds silence = elapsed - active.last_sign;
    const Seconds cpu = context_.ports.processes.usage(run.task).value_or(TreeUsage()).cpu;
    const StallEvidence evidence{elapsed - examination->from, cpu - examination->cpu, where.busy,
                                 is_card_in_trouble(run),     active.checkpoints,     run.progress.fraction};
    const StallVerdict verdict = judge_stall(evidence, task.attempts);
    if (verdict == StallVerdict::warn) {
        round.quiet_until = elapsed + silence;
        context_.log(task.project,
                     fmt::format("Task {} has shown no progress for {}. It is busy, so it is left to run",
                                 task.spec.name, describe(silence)),
                     Severity::notice);
        return;
    }
    if (verdict == StallVerdict::restart_though_busy) {
        context_.indexed.edit(task.id, [&](Task& edited) { edited.attempts.busy_stall_at = run.progress.fraction; });
    }
    active.asked = Asked::killed_for_stall;
    active.stall = fmt::format("stalled, with no progress or checkpoint for {}", describe(silence));
    active_tasks_.stop(run, Order::kill);
}

}  // namespace holdfast
