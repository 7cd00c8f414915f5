#include "client/policy/scarcity.h"

#include <algorithm>

#include "client/policy/cards.h"
#include "client/policy/deadlines.h"
#include "client/policy/usage.h"

namespace holdfast {

bool is_computing(const Snapshot& snapshot, TaskId task) {
    const auto run = snapshot.runs.find(task);
    return run != snapshot.runs.end() && run->second.phase <= Phase::running;
}

int places_left(const Snapshot& snapshot, const Forecast& forecast, const AppVersion& version) {
    const Tuning tuning = tuning_of(snapshot, version);
    if (tuning.app_limit == 0 && tuning.project_limit == 0) return INT32_MAX;
    int of_app = 0;
    int of_project = 0;
    const auto comes_after = [&](const AppVersion& other) {
        return tuning.usage.on_cards() && !other.spec.usage.on_cards();
    };
    const auto is_urgent = [&](TaskId task) {
        return tuning.project_limit > 0 && urgency_of(snapshot, forecast, snapshot.task(task)) < Urgency::calm;
    };
    for (const TaskId id : snapshot.queue.begun) {
        const AppVersion& other = snapshot.version(snapshot.task(id).version);
        if (other.project != version.project) continue;
        of_project += (comes_after(other) ? is_urgent(id) : is_computing(snapshot, id)) ? 1 : 0;
        of_app += is_computing(snapshot, id) && other.spec.key.app == version.spec.key.app ? 1 : 0;
    }
    for (const auto& [id, backlog] : snapshot.queue.backlogs) {
        const AppVersion& other = snapshot.version(id);
        if (other.project != version.project || !comes_after(other) || backlog.ready.empty()) continue;
        of_project += is_urgent(backlog.ready.begin()->second) ? backlog.tasks : 0;
    }
    return std::max(0, std::min(tuning.app_limit > 0 ? tuning.app_limit - of_app : INT32_MAX,
                                tuning.project_limit > 0 ? tuning.project_limit - of_project : INT32_MAX));
}

double places_for_cards(const Snapshot& snapshot, const Forecast& forecast, const Project& project) {
    double most = 0;
    for (const auto& [id, habit] : snapshot.queue.habits) {
        const AppVersion& version = snapshot.version(id);
        if (version.project != project.id || !version.spec.usage.on_cards()) continue;
        if (snapshot.now.wall - habit.received < habit.turnaround)
            most = std::max(most, drain_of(snapshot, forecast.lanes, version).at_once());
    }
    return most;
}

std::optional<Reason> outclassed(const Snapshot& snapshot, const AppVersion& version, const Device& device) {
    constexpr double much = 1.5;
    if (snapshot.settings.app_configs.empty()) return std::nullopt;
    const Tuning tuning = tuning_of(snapshot, version);
    const int limit = std::min(tuning.app_limit > 0 ? tuning.app_limit : INT32_MAX,
                               tuning.project_limit > 0 ? tuning.project_limit : INT32_MAX);
    if (limit == INT32_MAX || card_count(tuning.usage) != 1) return std::nullopt;
    int places = 0;
    for (const auto& [id, other] : snapshot.state.devices) {
        if (other.card.resource != device.card.resource || other.card.peak_flops <= device.card.peak_flops * much)
            continue;
        const auto closure = closed(snapshot, other);
        if (closure && closure->why != Why::card_suspect) continue;  // one that is being tested is about to answer
        if (mode_of(other, snapshot.now.mono) != DeviceMode::automatic || unsuited(snapshot, version, other) ||
            snapshot.pairing(version.id, id).held_until > snapshot.now.mono)
            continue;
        // Sharing may fail for want of memory, so each counts for one.
        places += 1;
    }
    if (places < limit) return std::nullopt;
    return Reason{Why::max_concurrent, version.spec.key.app, "its places are kept for faster cards"};
}

}  // namespace holdfast
