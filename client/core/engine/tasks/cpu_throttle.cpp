#include "client/core/engine/tasks/cpu_throttle.h"

#include <algorithm>

namespace holdfast {
namespace {

constexpr Seconds beat(0.25);

double weight_of(const Run& run) {
    return std::max(0.01, run.usage.on_cards() ? run.usage.cards : run.usage.cpus);
}

bool is_exempt(const Context& context, TaskId id) {
    const Task& task = context.task(id);
    const VersionSpec& version = context.version(task.version).spec;
    return version.dont_throttle || version.non_cpu_intensive || context.project(task.project).non_cpu_intensive;
}

}  // namespace

void CpuThrottle::step(NextWake& next_wake) {
    const double duty = duty_cycle(context_.snapshot());
    std::vector<Run*> on_cpus;
    std::vector<Run*> on_cards;
    for (auto& [id, run] : context_.runs) {
        if (duty < 1 && run.phase == Phase::running && !is_exempt(context_, id)) {
            (run.usage.on_cards() ? on_cards : on_cpus).push_back(&run);
        } else {
            active_tasks_.rest(run, false);
            owed_.erase(id);
        }
    }
    std::erase_if(owed_, [&](const auto& entry) { return !context_.runs.contains(entry.first); });
    if (on_cpus.empty() && on_cards.empty()) return;
    if (const MonoTime now = context_.now().mono; now >= next_beat_) {
        next_beat_ = now + beat;
        deal(std::move(on_cpus), duty);
        deal(std::move(on_cards), duty);
    }
    next_wake.at(next_beat_);
}

// Those that are owed the most compute in this beat, as many as come nearest to what all are owed together.
void CpuThrottle::deal(std::vector<Run*> runs, double duty) {
    double budget = 0;
    for (const Run* run : runs) budget += (owed_[run->task] += duty) * weight_of(*run);
    std::stable_sort(runs.begin(), runs.end(), [&](Run* a, Run* b) { return owed_[a->task] > owed_[b->task]; });
    bool room = true;
    for (Run* run : runs) {
        room = room && budget >= weight_of(*run) / 2;
        active_tasks_.rest(*run, !room);
        if (!room) continue;
        budget -= weight_of(*run);
        owed_[run->task] -= 1;
    }
}

}  // namespace holdfast
