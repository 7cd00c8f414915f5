#include "client/policy/deadlines.h"

#include <algorithm>
#include <cmath>

#include "client/policy/estimate.h"
#include "client/policy/usage.h"

namespace holdfast {
namespace {

using namespace std::chrono_literals;

// Kept free before a deadline, for uploading and reporting, and for a server that does not answer at once.
Seconds margin(Seconds turnaround) {
    return std::clamp<Seconds>(turnaround / 20, 0s, 6h);
}

Seconds time_to_spare(const Snapshot& snapshot, const Task& task) {
    const Resource& resource = snapshot.version(task.version).spec.usage.resource;
    const Seconds own = time_left(snapshot, task, likely_card(snapshot, task)) * stretch(snapshot, resource);
    return task.spec.deadline - snapshot.now.wall - margin(task.spec.deadline - task.received) - own * caution;
}

double at_once(const Drain& drain) {
    return drain.instances / drain.outlets.front().per_task;
}

// The part of what `drain` may use that `other` can take from it.
double overlap(const Forecast& forecast, const Drain& drain, const Drain& other) {
    double shared = 0;
    auto theirs = other.outlets.begin();
    for (const Outlet& outlet : drain.outlets) {
        while (theirs != other.outlets.end() && theirs->lane < outlet.lane) ++theirs;
        if (theirs != other.outlets.end() && theirs->lane == outlet.lane)
            shared += forecast.lanes[outlet.lane].instances;
    }
    return std::min(1.0, std::min(shared, other.instances) / drain.instances);
}

// All that has begun, and every backlog with a task due by then, as time taken from what `drain` may use.
Seconds work_due_by(const Snapshot& snapshot, const Forecast& forecast, const Drain& drain, WallTime deadline) {
    if (drain.outlets.empty()) return Seconds::max();
    Seconds total{};
    for (const Outlet& outlet : drain.outlets) {
        for (const Lane::Rest& rest : forecast.lanes[outlet.lane].rests)
            total += rest.counted * std::min(1.0, rest.instances / drain.instances);
    }
    for (const auto& [id, other] : forecast.drains) {
        const auto backlog = snapshot.queue.backlogs.find(id);
        if (backlog != snapshot.queue.backlogs.end() && !other.outlets.empty() &&
            backlog->second.due.begin()->first <= deadline)
            total += other.time * overlap(forecast, drain, other);
    }
    return total;
}

// Tasks on cards come first, so CPU work can count only on what the hungriest of them would leave.
double sure_part(const Snapshot& snapshot, const Forecast& forecast, const AppVersion& version, const Drain& drain) {
    if (version.spec.usage.on_cards()) return 1;
    double taken = 0;
    for (const auto& [id, habit] : snapshot.queue.habits) {
        const AppVersion& other = snapshot.version(id);
        const Usage usage = tuning_of(snapshot, other).usage;
        if (!usage.on_cards() || snapshot.now.wall - habit.received > habit.turnaround) continue;
        const Drain on_cards = drain_of(snapshot, forecast.lanes, other);
        if (!on_cards.outlets.empty()) taken = std::max(taken, at_once(on_cards) * usage.cpus);
    }
    return std::min(1.0, std::max(1.0, usable_cpus(snapshot) - std::floor(taken)) / drain.instances);
}

// Each deadline, with the time that its tasks take from what `drain` may use.
std::vector<std::pair<WallTime, Seconds>> demands(const Snapshot& snapshot, const Forecast& forecast,
                                                  const AppVersion& version, const Drain& drain) {
    const int limit = project_limit(snapshot.settings, snapshot.project(version.project));
    std::vector<std::pair<WallTime, Seconds>> all;
    for (const Outlet& outlet : drain.outlets) {
        for (const Lane::Rest& rest : forecast.lanes[outlet.lane].rests)
            all.emplace_back(rest.deadline, rest.time * std::min(1.0, rest.instances / drain.instances));
    }
    for (const auto& [id, other] : forecast.drains) {
        double part = overlap(forecast, drain, other);
        // A project's limit is shared by its tasks on every resource.
        if (limit > 0 && snapshot.version(id).project == version.project && !other.outlets.empty())
            part = std::max(part, std::clamp((at_once(drain) + at_once(other) - limit) / at_once(drain), 0.0, 1.0));
        if (part == 0) continue;
        for (const auto& [due, batch] : snapshot.queue.backlogs.at(id).due) {
            if (due + 15min > snapshot.now.wall) all.emplace_back(due, Seconds(batch.fpops / other.rate * part));
        }
    }
    std::sort(all.begin(), all.end());
    return all;
}

}  // namespace

bool cannot_wait(const Snapshot& snapshot, const Task& task, Seconds wait) {
    return time_to_spare(snapshot, task) < wait * caution;
}

Urgency urgency_of(const Snapshot& snapshot, const Forecast& forecast, const Task& task) {
    if (task.spec.deadline <= snapshot.now.wall) return task.started ? Urgency::at_risk : Urgency::overdue;
    const Seconds spare = time_to_spare(snapshot, task);
    if (spare < 0s) return Urgency::critical;
    Seconds wait = forecast.longest_wait(snapshot.version(task.version).spec.usage.resource);
    if (const auto drain = forecast.drains.find(task.version); drain != forecast.drains.end())
        wait = std::max(std::min(wait, work_due_by(snapshot, forecast, drain->second, task.spec.deadline)),
                        drain->second.time);
    if (project_limit(snapshot.settings, snapshot.project(task.project)) > 0) {
        Seconds all{};
        for (const auto& [id, drain] : forecast.drains)
            all += snapshot.version(id).project == task.project && !drain.outlets.empty() ? drain.time : 0s;
        wait = std::max(wait, all);
    }
    return spare < wait * caution ? Urgency::at_risk : Urgency::calm;
}

Leeway leeway_for(const Snapshot& snapshot, const Forecast& forecast, const AppVersion& version, const Drain& drain) {
    const Habit& habit = snapshot.queue.habits.at(version.id);
    const double part = sure_part(snapshot, forecast, version, drain);
    const auto usable = [&](WallTime deadline) {
        return (deadline - snapshot.now.wall - margin(deadline - snapshot.now.wall)) * part / caution;
    };
    const WallTime deadline = snapshot.now.wall + habit.turnaround;
    Seconds total{};
    Leeway leeway{.room = Seconds::max()};
    for (const auto& [due, time] : demands(snapshot, forecast, version, drain)) {
        total += time;
        if (due <= deadline) leeway.ahead = total;
        if (due > deadline) leeway.room = std::min(leeway.room, usable(due) - total);
    }
    // Tasks are no fluid: the last one runs alone, and a server sends a whole one for whatever is left to fill.

    const Seconds one_task(habit.fpops / drain.rate * at_once(drain));
    leeway.room = std::min(leeway.room - one_task / at_once(drain), usable(deadline) - leeway.ahead - one_task);
    return leeway;
}

}  // namespace holdfast
