// The part of ActiveTasks that applies cpu_usage_limit. Tasks take turns in short beats, so that the load is even and
// fans do not surge.
#include <algorithm>

#include "client/core/engine/tasks/active_tasks.h"
#include "client/core/policy/schedule/suspend_rules.h"

namespace holdfast {
namespace {

constexpr Seconds beat(0.25);

double weight_of(const ActiveTask& run) {
    return std::max(0.01, run.usage.on_cards() ? run.usage.cards : run.usage.cpus);
}

bool is_exempt(const Snapshot& snapshot, TaskId id) {
    const Task& task = snapshot.task(id);
    const VersionSpec& version = snapshot.version(task.version).spec;
    return version.dont_throttle || version.non_cpu_intensive || snapshot.project(task.project).non_cpu_intensive;
}

}  // namespace

void ActiveTasks::apply_cpu_limit(NextWake& next_wake) {
    const Snapshot snapshot = snapshot_();
    const double duty = duty_cycle(snapshot);
    std::vector<ActiveTask*> on_cpus;
    std::vector<ActiveTask*> on_cards;
    for (auto& [id, run] : runs_) {
        if (duty < 1 && run.phase == Phase::running && !is_exempt(snapshot, id)) {
            (run.usage.on_cards() ? on_cards : on_cpus).push_back(&run);
        } else {
            throttle(run, false);
            run.beats_owed = 0;
        }
    }
    if (on_cpus.empty() && on_cards.empty()) return;
    if (const MonoTime now = snapshot.now.mono; now >= next_beat_) {
        next_beat_ = now + beat;
        share_beat(std::move(on_cpus), duty);
        share_beat(std::move(on_cards), duty);
    }
    next_wake.at(next_beat_);
}

// Those that are owed the most compute in this beat, as many as come nearest to what all are owed together.
void ActiveTasks::share_beat(std::vector<ActiveTask*> runs, double duty) {
    double budget = 0;
    for (ActiveTask* run : runs) budget += (run->beats_owed += duty) * weight_of(*run);
    std::ranges::stable_sort(runs, [](ActiveTask* a, ActiveTask* b) { return a->beats_owed > b->beats_owed; });
    bool room = true;
    for (ActiveTask* run : runs) {
        room = room && budget >= weight_of(*run) / 2;
        throttle(*run, !room);
        if (!room) continue;
        budget -= weight_of(*run);
        run->beats_owed -= 1;
    }
}

}  // namespace holdfast
