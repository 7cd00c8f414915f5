// The part of TaskMonitor that checks on running tasks from outside: that each is on its own card, has not stalled, and
// keeps within its limits and its deadline.
#include <algorithm>

#include "client/core/engine/tasks/task_monitor.h"
#include "client/core/policy/resource_usage.h"
#include "client/core/policy/runtime_estimate.h"
#include "client/core/policy/task_limits.h"

namespace holdfast {
namespace {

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

void TaskMonitor::check_runs(bool changed, NextWake& next_wake) {
    const MonoTime now = clock_.now().mono;
    for (auto& [id, run] : active_tasks_) {
        const bool alive = run.phase == Phase::running || run.phase == Phase::paused;
        if (alive && run.usage.on_cards() && active_tasks_.has_slept(run)) {
            exit_handler_.record_incident(run, "the computer slept, which GPU contexts do not survive",
                                          "restarted, which does not count as a failure");
            active_tasks_.stop(run, Order::kill);
        }
        if (std::exchange(run.measure_wanted, false) && run.phase != Phase::judging) measure_disk(run);
        if (run.phase != Phase::running) continue;
        const Seconds start = run.elapsed_before;
        if (!run.watchdog)
            run.watchdog = {start + first_location, first_location, start + 2s, shortest_memory_gap, start + disk_gap};
        WatchdogTimes& times = *run.watchdog;
        if (changed) times.next_stall = {};
        if (std::exchange(run.opened_card, false)) {
            times.next_location = run.elapsed(now);
            times.location_gap = first_location / 2;
        }
        // A little late, so that rounding cannot make a check come just before it is due, over and over.
        if (const auto next = inspect(run); next && !run.throttled)
            next_wake.at(now + (*next - run.elapsed(now)) + 1ms);
    }
}

// Gives the elapsed time of the next check.
std::optional<Seconds> TaskMonitor::inspect(ActiveTask& run) {
    WatchdogTimes& times = *run.watchdog;
    const Seconds elapsed = run.elapsed(clock_.now().mono);
    if (!check_limits(run, elapsed)) return std::nullopt;
    Seconds next = std::min(times.next_memory, times.next_disk);
    if (!run.claims.empty()) {
        if (is_due(elapsed, times.next_location, times.location_gap)) {
            times.location_gap = std::min(times.location_gap * 2, longest_location_gap);
            times.next_location = elapsed + times.location_gap;
            locate(run, active_tasks_.unless_closed<DeviceUse>(
                            run, [this](ActiveTask& same, const DeviceUse& where) { located(same, where); }));
        }
        next = std::min(next, times.next_location);
    }
    return std::min(next, check_stall(run, elapsed).value_or(next));
}

void TaskMonitor::measure_disk(const ActiveTask& run) {
    const auto measured = [this](ActiveTask& same, double bytes) {
        // Given time to quit, it would go on writing.
        if (same.phase != Phase::judging && exit_handler_.enforce_disk_bound(same, bytes))
            active_tasks_.stop(same, Order::kill);
    };
    slots_.measure(slot_plan(state_, state_.task(run.task)), active_tasks_.unless_closed<double>(run, measured));
}

Seconds TaskMonitor::time_allowed(const ActiveTask& run) {
    const Task& task = state_.task(run.task);
    const Snapshot snapshot = snapshot_();
    if (const Seconds promised = time_limit(snapshot, task, nullptr); promised > task.time_limit)
        state_.edit(task.id, [&](Task& edited) { edited.time_limit = promised; });
    const Seconds allowed = time_limit_of_run(snapshot, run);
    if (allowed > task.time_allowed && allowed != Seconds::max())
        state_.edit(task.id, [&](Task& edited) { edited.time_allowed = allowed; });
    return allowed;
}

bool TaskMonitor::check_limits(ActiveTask& run, Seconds elapsed) {
    WatchdogTimes& times = *run.watchdog;
    if (is_due(elapsed, times.next_disk, disk_gap)) {
        times.next_disk = elapsed + disk_gap;
        measure_disk(run);
    }
    if (!is_due(elapsed, times.next_memory, times.memory_gap)) return true;

    const Task& task = state_.task(run.task);
    const Snapshot snapshot = snapshot_();
    const Seconds limit = time_allowed(run);
    const double memory_before = run.memory_bytes;
    if (const auto usage = processes_.usage(task.id)) {
        run.memory_bytes = usage->memory_bytes;
        run.virtual_bytes = usage->virtual_bytes;
        run.swap_bytes = usage->swap_bytes;
    }
    run.peak_memory_bytes = std::max(run.peak_memory_bytes, run.memory_bytes);
    run.peak_virtual_bytes = std::max(run.peak_virtual_bytes, run.virtual_bytes);
    const bool grows = run.memory_bytes > memory_before * 1.01;
    if (grows) clock_.replan_soon();  // the tasks may no longer fit together
    times.memory_gap = grows ? shortest_memory_gap : std::min(times.memory_gap * 2, longest_memory_gap);
    times.next_memory = std::min(elapsed + times.memory_gap, std::max(limit, elapsed + 1s));

    const double bound = state_.project(task.project).strict_memory_bound ? task.spec.memory_bound_bytes : 0;
    if (auto outcome = exceeded_limit({limit, most_memory(snapshot), bound}, elapsed, run.memory_bytes))
        exit_handler_.give_up(run.task, std::move(*outcome));
    return run.phase == Phase::running;
}

void TaskMonitor::locate(const ActiveTask& run, Callback<DeviceUse> done) {
    const auto usage = processes_.usage(run.task);
    drivers_.locate(usage ? usage->pids : std::vector{run.pid}, std::move(done));
}

void TaskMonitor::located(ActiveTask& run, const DeviceUse& where) {
    if (where.cards.empty() || run.phase != Phase::running) return;
    const AppVersion& version = state_.version_of(run.task);
    if (where.memory_bytes > version.measured_card_memory_bytes * 1.01) {
        state_.edit(version.id).measured_card_memory_bytes = *where.memory_bytes;
        clock_.replan_now();
    }
    const std::vector<DeviceId> own = run.cards();
    if (std::find_first_of(own.begin(), own.end(), where.cards.begin(), where.cards.end()) != own.end()) {
        version_stats_.numbering_worked(run);
        WatchdogTimes& times = *run.watchdog;
        times.location_gap = std::min(times.location_gap * 4, longest_location_gap);
        times.next_location = run.elapsed(clock_.now().mono) + times.location_gap;
        return;
    }

    const auto other = state_.devices().find(where.cards.front());
    const std::string place = other == state_.devices().end() ? where.cards.front() : label(other->second);
    const std::string happened = "the application was found running on " + place;
    if (version_stats_.renumber_after_wrong_card(run)) {
        exit_handler_.record_incident(
            run, happened,
            version.host_numbering
                ? fmt::format("restarted; {} sets CUDA_VISIBLE_DEVICES itself, and now gets the host's card numbers",
                              label(version))
                : "restarted with the other cards hidden");
    } else {
        exit_handler_.record_incident(run, happened, "stopped; this version will not be given this card again");
        version_stats_.bar(version, own.front(), fmt::format("it runs on {}, whichever card it is given", place));
    }
    active_tasks_.stop(run, Order::kill);
}

bool TaskMonitor::is_card_in_trouble(const ActiveTask& run) const {
    return std::ranges::any_of(run.claims, [&](const Claim& claim) {
        const Health health = state_.device(claim.card).health;
        return health == Health::out || health == Health::absent ||
               !device_health_.xid_since(claim.card, run.last_progress_time).empty();
    });
}

std::optional<Seconds> TaskMonitor::check_stall(ActiveTask& run, Seconds elapsed) {
    WatchdogTimes& times = *run.watchdog;
    // Checking again a minute early saves the engine a turn for each healthy task.
    if (elapsed + longest_memory_gap < times.next_stall) return times.next_stall;
    const auto limit =
        stall_limit(settings_.own.stall_timeout, state_.task(run.task).attempts, is_card_in_trouble(run));
    const Seconds due = std::max(run.last_progress + limit.value_or(0s), times.quiet_until);
    if (!limit || elapsed < due) {
        times.stall_check.reset();
        times.next_stall = due;
        return limit ? std::optional(due) : std::nullopt;
    }
    if (!times.stall_check) {
        times.stall_check = {elapsed, processes_.usage(run.task).value_or(TreeUsage()).cpu};
    }
    const Seconds verdict_due = times.stall_check->from + stall_examination(*limit);
    if (elapsed < verdict_due) return verdict_due;
    if (std::exchange(times.stall_check->concluding, true)) return std::nullopt;
    times.quiet_until = elapsed;
    if (run.claims.empty()) {
        conclude_stall_check(run, {});
    } else {
        locate(run, active_tasks_.then_replan<DeviceUse>(
                        run, [this](ActiveTask& same, const DeviceUse& where) { conclude_stall_check(same, where); }));
    }
    return std::nullopt;
}

void TaskMonitor::conclude_stall_check(ActiveTask& run, const DeviceUse& where) {
    WatchdogTimes& times = *run.watchdog;
    const auto check = std::exchange(times.stall_check, std::nullopt);
    if (!check || run.phase != Phase::running || run.last_progress > check->from) return;

    const Task& task = state_.task(run.task);
    const Seconds elapsed = run.elapsed(clock_.now().mono);
    const Seconds silence = elapsed - run.last_progress;
    const Seconds cpu = processes_.usage(run.task).value_or(TreeUsage()).cpu;
    const StallEvidence evidence{elapsed - check->from,   cpu - check->cpu, where.busy,
                                 is_card_in_trouble(run), run.checkpoints,  run.progress.fraction};
    const StallVerdict verdict = judge_stall(evidence, task.attempts);
    if (verdict == StallVerdict::warn) {
        times.quiet_until = elapsed + silence;
        log_.write(task.project,
                   fmt::format("Task {} has shown no progress for {}. It is busy, so it is left to run", task.spec.name,
                               describe(silence)),
                   Severity::notice);
        return;
    }
    if (verdict == StallVerdict::restart_though_busy) {
        state_.edit(task.id, [&](Task& edited) { edited.attempts.busy_stall_at = run.progress.fraction; });
    }
    run.stop_cause = StopCause::killed_for_stall;
    run.stall = fmt::format("stalled, with no progress or checkpoint for {}", describe(silence));
    active_tasks_.stop(run, Order::kill);
}

void TaskMonitor::abort_overdue(const Plan& plan, NextWake& next_wake) {
    const Snapshot snapshot = snapshot_();
    const auto& tasks = snapshot.state.tasks;
    if (tasks.empty()) return arrivals_.clear();
    const Seconds uptime = snapshot.now.mono.time_since_epoch() + clock_.time_asleep();
    arrivals_.erase(arrivals_.begin(), arrivals_.lower_bound(tasks.begin()->first));
    if (const TaskId last = tasks.rbegin()->first; arrivals_.empty() || arrivals_.rbegin()->first < last)
        arrivals_[last] = uptime;

    std::vector<std::pair<TaskId, Outcome>> late;
    // Returns whether the task is on its way out, so that the next in its backlog is worth a look.
    const auto check = [&](TaskId id, const auto& reasons, auto key) {
        const Task& task = snapshot.task(id);
        if (task.outcome) return true;
        const auto reason = reasons.find(key);
        const Reason* waits_for = reason == reasons.end() || snapshot.runs.contains(id) ? nullptr : &reason->second;
        const auto outcome =
            judge_overdue(snapshot, task, waits_for, uptime - arrivals_.lower_bound(id)->second, next_wake);
        if (outcome) late.emplace_back(id, *outcome);
        return outcome.has_value();
    };
    for (const TaskId id : snapshot.queue.begun) check(id, plan.waiting, id);
    for (const auto& [version, backlog] : snapshot.queue.backlogs) {
        for (const auto& [deadline, id] : backlog.ready) {
            if (!snapshot.runs.contains(id) && !check(id, plan.backlog_waiting, version)) break;
        }
    }
    for (auto& [id, outcome] : late) exit_handler_.give_up(id, std::move(outcome));
}

}  // namespace holdfast
