#include "client/core/engine/tasks/active_tasks.h"

#include <algorithm>
#include <cassert>

#include "client/core/policy/runtime_estimate.h"

namespace holdfast {

using namespace std::chrono_literals;

Run& Vigils::open(TaskId task, Phase phase, Usage usage, std::vector<Claim> claims) {
    assert(!context_.runs.contains(task));
    const MonoTime now = context_.now().mono;
    const Progress& saved = context_.task(task).saved;
    vigils_[task] = {.serial = ++last_serial_,
                     .began = now,
                     .asleep_before = context_.ports.clock.time_asleep(),
                     .elapsed_before = saved.elapsed,
                     .last_sign = saved.elapsed,
                     .last_sign_time = now};
    context_.gave_way.erase(task);
    Run& run = context_.runs[task] = {task, phase, std::move(claims), std::move(usage), saved, now};
    run.turn_began = saved.elapsed;
    return run;
}

void Vigils::charge(Run& run) {
    const Now now = context_.now();
    const Seconds elapsed = run.elapsed(now.mono);
    if (const Seconds ran = elapsed - std::exchange(run.turn_began, elapsed); ran > 0s) {
        const double work = charged_flops(context_.snapshot(), run) * ran.count();
        Project& project = context_.ledger.edit(context_.task(run.task).project);
        project.recent_work = recent_work(context_.settings, project, now.wall) + work;
        project.recent_work_time = now.wall;
    }
}

void Vigils::resume(Run& run) {
    charge(run);
    set_phase(run, Phase::running);
    run.held.reset();
    context_.gave_way.erase(run.task);
    context_.ports.processes.order(run.task, Order::resume);
    context_.poke();
}

void Vigils::close(TaskId task) {
    Run& run = context_.runs.at(task);
    charge(run);
    run.phase == Phase::judging ? context_.nudge() : context_.poke();  // its devices were free already
    context_.runs.erase(task);
    vigils_.erase(task);
}

bool Vigils::has_slept(TaskId task) const {
    return context_.ports.clock.time_asleep() - vigils_.at(task).asleep_before >= 1s;
}

void Vigils::rest(Run& run, bool resting) {
    if (run.resting == resting) return;
    const MonoTime now = context_.now().mono;
    run.progress.elapsed = run.elapsed(now);
    run.since = now;
    run.resting = resting;
    context_.ports.processes.rest(run.task, resting);
}

void Vigils::set_phase(Run& run, Phase phase) {
    rest(run, false);
    const MonoTime now = context_.now().mono;
    run.progress.elapsed = run.elapsed(now);
    run.since = now;
    run.phase = phase;
}

void Vigils::stop(Run& run, Order order, std::optional<Reason> reason) {
    Vigil& vigil = of(run.task);
    const MonoTime now = context_.now().mono;
    if (vigil.asked == Asked::nothing) vigil.asked = Asked::to_stop;
    if (run.phase != Phase::finishing) set_phase(run, Phase::stopping);
    if (reason) run.held = std::move(reason);
    if (order == Order::kill) {
        vigil.kill_at.reset();
        if (!vigil.killed) vigil.killed = now;
    } else if (!vigil.kill_at) {
        vigil.kill_at = now + 10s;
    }
    context_.ports.processes.order(run.task, order);
    context_.poke();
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
