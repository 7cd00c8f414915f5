#include "client/core/engine/tasks/overdue_tasks.h"

#include <algorithm>

#include "client/core/policy/device_eligibility.h"
#include "client/core/policy/resource_usage.h"

namespace holdfast {
namespace {

using namespace std::chrono_literals;

bool is_among(const Reason* reason, std::initializer_list<Why> all) {
    return reason && std::count(all.begin(), all.end(), reason->why) > 0;
}

// No card here will ever suit it. It is kept until its deadline, since a new driver or card may come.
bool is_hopeless(const Reason* reason) {
    return is_among(reason, {Why::version_barred, Why::card_too_small, Why::too_few_cards, Why::lacks_api});
}

// A slip in a file, or a driver that is not loaded, must never cost a task, whatever else it is waiting for.
bool awaits_repair(const Snapshot& snapshot, const Task& task) {
    const AppVersion& version = snapshot.version(task.version);
    if (unrunnable(version) || (version.own && !task.delay_cause.empty())) return true;
    const auto could_take_it = [&](const auto& entry) {
        const Device& device = entry.second;
        return device.card.resource == version.spec.usage.resource && device.health != Health::absent &&
               device.health != Health::out && !ruled_out(snapshot, device) &&
               !is_excluded(snapshot.settings, snapshot.project(task.project), device, version.spec.key.app);
    };
    const auto& devices = snapshot.state.devices;
    return version.spec.usage.on_cards() && std::none_of(devices.begin(), devices.end(), could_take_it);
}

template <class Id>
const Reason* find(const std::map<Id, Reason>& reasons, Id id) {
    const auto found = reasons.find(id);
    return found == reasons.end() ? nullptr : &found->second;
}

}  // namespace

Seconds OverdueTasks::uptime() const {
    return context_.now().mono.time_since_epoch() + context_.ports.clock.time_asleep();
}

void OverdueTasks::note_arrivals() {
    const auto& tasks = context_.state().tasks;
    if (tasks.empty()) return arrivals_.clear();
    arrivals_.erase(arrivals_.begin(), arrivals_.lower_bound(tasks.begin()->first));
    if (const TaskId last = tasks.rbegin()->first; arrivals_.empty() || arrivals_.rbegin()->first < last)
        arrivals_[last] = uptime();
}

bool OverdueTasks::is_surely_late(const Task& task, Seconds grace, NextWake& next_wake) const {
    const Now now = context_.now();
    const Seconds turnaround = task.spec.deadline - task.received;
    if (turnaround <= 0s) return false;
    if (now.wall < task.spec.deadline + grace) {
        next_wake.at(now.to_mono(task.spec.deadline + grace) + 1s);
        return false;
    }
    // The server agrees with our clock if it has since given as much time for another task.
    const TypicalTask& latest = context_.indexed.queue().typical_tasks.at(task.version);
    if (latest.received >= task.spec.deadline + grace && latest.turnaround > turnaround * 0.9) return true;
    const Seconds unproven = turnaround + grace - (uptime() - arrivals_.lower_bound(task.id)->second);
    if (unproven > 0s) next_wake.at(now.mono + unproven + 1s);
    return unproven <= 0s;
}

void OverdueTasks::step(const Plan& plan, NextWake& next_wake) {
    note_arrivals();
    std::vector<std::pair<TaskId, Outcome>> late;
    const auto weigh = [&](const Task& task, const Reason* reason) {
        const bool wasted = !context_.settings.personal && task.saved.elapsed == 0s;
        const double days = context_.settings.options.max_overdue_days;
        if (task.outcome) return true;
        if (reason && (is_hopeless(reason) || wasted)) {
            if (!is_surely_late(task, 0s, next_wake) || awaits_repair(context_.snapshot(), task)) return false;
            late.push_back({task.id,
                            {ReportState::aborted, exit_code::unstarted_late,
                             "its deadline passed before it could run: " + describe(*reason, context_.now().mono)}});
        } else if (task.started && days >= 0 && is_surely_late(task, days * 24h, next_wake)) {
            late.push_back({task.id,
                            {ReportState::aborted, exit_code::aborted_by_client,
                             "it was further past its deadline than <max_overdue_days> allows"}});
        }
        return !late.empty() && late.back().first == task.id;
    };
    const Queue& queue = context_.indexed.queue();
    for (const TaskId id : queue.begun)
        weigh(context_.task(id), context_.runs.contains(id) ? nullptr : find(plan.waiting, id));
    for (const auto& [version, backlog] : queue.backlogs) {
        for (const auto& [deadline, id] : backlog.ready) {
            if (!context_.runs.contains(id) && !weigh(context_.task(id), find(plan.backlog_waiting, version))) break;
        }
    }
    for (auto& [id, outcome] : late) exit_handler_.give_up(id, std::move(outcome));
}

}  // namespace holdfast
