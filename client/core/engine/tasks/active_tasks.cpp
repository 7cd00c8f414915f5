#include "client/core/engine/tasks/active_tasks.h"

#include <algorithm>
#include <cassert>

#include "client/core/policy/runtime_estimate.h"

namespace holdfast {

using namespace std::chrono_literals;

Run& ActiveTasks::open(TaskId task, Phase phase, Usage usage, std::vector<Claim> claims) {
    assert(!context_.runs.contains(task));
    const MonoTime now = context_.now().mono;
    const Progress& saved = context_.task(task).saved;
    active_tasks_[task] = {.serial = ++last_serial_,
                           .began = now,
                           .asleep_before = context_.ports.clock.time_asleep(),
                           .elapsed_before = saved.elapsed,
                           .last_sign = saved.elapsed,
                           .last_sign_time = now};
    context_.preempted.erase(task);
    Run& run = context_.runs[task] = {task, phase, std::move(claims), std::move(usage), saved, now};
    run.turn_began = saved.elapsed;
    return run;
}

void ActiveTasks::charge(Run& run) {
    const Now now = context_.now();
    const Seconds elapsed = run.elapsed(now.mono);
    if (const Seconds ran = elapsed - std::exchange(run.turn_began, elapsed); ran > 0s) {
        const double work = charged_flops(context_.snapshot(), run) * ran.count();
        Project& project = context_.indexed.edit(context_.task(run.task).project);
        project.recent_work = recent_work(context_.settings, project, now.wall) + work;
        project.recent_work_time = now.wall;
    }
}

void ActiveTasks::resume(Run& run) {
    charge(run);
    set_phase(run, Phase::running);
    run.held.reset();
    context_.preempted.erase(run.task);
    context_.ports.processes.order(run.task, Order::resume);
    context_.replan_now();
}

void ActiveTasks::close(TaskId task) {
    Run& run = context_.runs.at(task);
    charge(run);
    run.phase == Phase::judging ? context_.replan_soon() : context_.replan_now();  // its devices were free already
    context_.runs.erase(task);
    active_tasks_.erase(task);
}

bool ActiveTasks::has_slept(TaskId task) const {
    return context_.ports.clock.time_asleep() - active_tasks_.at(task).asleep_before >= 1s;
}

void ActiveTasks::rest(Run& run, bool resting) {
    if (run.resting == resting) return;
    const MonoTime now = context_.now().mono;
    run.progress.elapsed = run.elapsed(now);
    run.since = now;
    run.resting = resting;
    context_.ports.processes.rest(run.task, resting);
}

void ActiveTasks::set_phase(Run& run, Phase phase) {
    rest(run, false);
    const MonoTime now = context_.now().mono;
    run.progress.elapsed = run.elapsed(now);
    run.since = now;
    run.phase = phase;
}

void ActiveTasks::stop(Run& run, Order order, std::optional<Reason> reason) {
    ActiveTask& active = of(run.task);
    const MonoTime now = context_.now().mono;
    if (active.asked == Asked::nothing) active.asked = Asked::to_stop;
    if (run.phase != Phase::finishing) set_phase(run, Phase::stopping);
    if (reason) run.held = std::move(reason);
    if (order == Order::kill) {
        active.kill_at.reset();
        if (!active.killed) active.killed = now;
    } else if (!active.kill_at) {
        active.kill_at = now + 10s;
    }
    context_.ports.processes.order(run.task, order);
    context_.replan_now();
}

std::vector<DeviceId> cards_of(const Run& run) {
    std::vector<DeviceId> cards;
    cards.reserve(run.claims.size());
    for (const Claim& claim : run.claims) cards.push_back(claim.card);
    return cards;
}

bool share_a_card(const Run& run, const Run& other) {
    const auto same = [](const Claim& a, const Claim& b) { return a.card == b.card; };
    return &run != &other && std::find_first_of(run.claims.begin(), run.claims.end(), other.claims.begin(),
                                                other.claims.end(), same) != run.claims.end();
}

}  // namespace holdfast
