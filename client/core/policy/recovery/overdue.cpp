#include "client/core/policy/recovery/overdue.h"

#include <algorithm>

#include "client/core/policy/device_eligibility.h"
#include "client/core/policy/resource_usage.h"

namespace holdfast {
namespace {

using namespace std::chrono_literals;

// No card here will ever suit it. It is kept until its deadline, since a new driver or card may come.
bool is_hopeless(Why why) {
    return why == Why::version_barred || why == Why::card_too_small || why == Why::too_few_cards ||
           why == Why::lacks_api;
}

// A mistake in a file, or a driver that is not loaded, must never cost a task, whatever else it is waiting for.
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
    return version.spec.usage.on_cards() && std::ranges::none_of(devices, could_take_it);
}

bool is_surely_late(const Snapshot& snapshot, const Task& task, Seconds grace, Seconds held_for, NextWake& review) {
    const Seconds turnaround = task.spec.deadline - task.received;
    if (turnaround <= 0s) return false;
    if (snapshot.now.wall < task.spec.deadline + grace) {
        review.at(snapshot.now.to_mono(task.spec.deadline + grace) + 1s);
        return false;
    }
    // The server agrees with our clock if it has since given as much time for another task.
    const TypicalTask& latest = snapshot.queue.typical_tasks.at(task.version);
    if (latest.received >= task.spec.deadline + grace && latest.turnaround > turnaround * 0.9) return true;
    const Seconds unproven = turnaround + grace - held_for;
    if (unproven > 0s) review.at(snapshot.now.mono + unproven + 1s);
    return unproven <= 0s;
}

}  // namespace

std::optional<Outcome> judge_overdue(const Snapshot& snapshot, const Task& task, const Reason* waits_for,
                                     Seconds held_for, NextWake& review) {
    const bool would_be_wasted = !snapshot.settings.personal && task.saved.elapsed == 0s;
    if (waits_for && (is_hopeless(waits_for->why) || would_be_wasted)) {
        if (!is_surely_late(snapshot, task, 0s, held_for, review) || awaits_repair(snapshot, task)) return std::nullopt;
        return Outcome{ReportState::aborted, exit_code::unstarted_late,
                       "its deadline passed before it could run: " + describe(*waits_for, snapshot.now.mono)};
    }
    const double days = snapshot.settings.options.max_overdue_days;
    if (!task.started || days < 0 || !is_surely_late(snapshot, task, days * 24h, held_for, review)) return std::nullopt;
    return Outcome{ReportState::aborted, exit_code::aborted_by_client,
                   "it was further past its deadline than <max_overdue_days> allows"};
}

}  // namespace holdfast
