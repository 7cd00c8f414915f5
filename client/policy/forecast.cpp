#include "client/policy/forecast.h"

#include <algorithm>
#include <limits>

#include "client/policy/cards.h"
#include "client/policy/estimate.h"
#include "client/policy/usage.h"

namespace holdfast {
namespace {

// One version's use of one lane.
struct Outlet {
    Lane* lane;
    double per_task;  // instances
    double rate;      // operations a second, with the lane full
};

struct Pour {
    VersionId version;
    const Backlog* backlog;
    std::vector<Outlet> outlets;
    int limit;
};

bool takes_new_tasks(const Snapshot& snapshot, const Device& device) {
    const bool sound = device.health == Health::usable || device.health == Health::suspect;
    return sound && mode_of(device, snapshot.now.mono) == DeviceMode::automatic && !ruled_out(snapshot, device) &&
           (snapshot.settings.personal || !device.wanted_elsewhere);
}

double instances_per_task(const Snapshot& snapshot, const Usage& usage, const Lane& lane) {
    if (!lane.device) return std::clamp(usage.cpus, 0.01, lane.instances);
    const DeviceSetting setting = setting_for(snapshot.settings, *lane.device);
    const int room = lane.device->card.exclusive_mode ? 1 : setting.max_tasks;
    const auto at_once = static_cast<double>(whole_card / share_of(usage, setting));  // NOLINT(*-integer-division)
    return 1 / (room > 0 ? std::min<double>(at_once, room) : at_once);
}

void add_begun(const Snapshot& snapshot, const Task& task, std::vector<Lane>& lanes) {
    const Usage usage = tuning_of(snapshot, snapshot.version(task.version)).usage;
    const auto run = snapshot.runs.find(task.id);
    if (run != snapshot.runs.end() && run->second.phase == Phase::finishing) return;
    const Device* card = likely_card(snapshot, task);
    const bool delayed = task.not_before > snapshot.now.mono;
    for (Lane& lane : lanes) {
        if (lane.resource != usage.resource) continue;
        if (lane.device != card && std::count(task.home.begin(), task.home.end(), lane.device->card.id) == 0) continue;
        if (lane.device && unsuited(snapshot, snapshot.version(task.version), *lane.device)) continue;
        const double instances = instances_per_task(snapshot, usage, lane);
        lane.busy += time_left(snapshot, task, card) * instances / lane.instances;
        if (!delayed) lane.filled = std::min(lane.instances, lane.filled + instances);
    }
}

Pour prepare_pour(const Snapshot& snapshot, const AppVersion& version, const Backlog& backlog, Forecast& result) {
    const Tuning tuning = tuning_of(snapshot, version);
    const Project& project = snapshot.project(version.project);
    Pour pour{version.id, &backlog, {}, tuning.app_limit};
    if (tuning.project_limit > 0 && (pour.limit == 0 || tuning.project_limit < pour.limit)) {
        pour.limit = tuning.project_limit;
    }
    Drain& drain = result.drains[version.id];
    double rate = 0;
    for (Lane& lane : result.lanes) {
        if (lane.resource != tuning.usage.resource) continue;
        if (auto reason = lane.device ? unsuited(snapshot, version, *lane.device) : std::nullopt) {
            if (!is_excluded(snapshot.settings, project, *lane.device)) drain.restriction = reason;
            continue;
        }
        const double per_task = instances_per_task(snapshot, tuning.usage, lane);
        const double at_once = lane.instances / per_task / std::max(1, card_count(tuning.usage));
        pour.outlets.push_back({&lane, per_task, at_once / seconds_per_flop(snapshot, version, lane.device)});
        rate += pour.outlets.back().rate;
        drain.instances += lane.instances;
    }
    const int cards = std::max(1, card_count(tuning.usage));
    if (std::ssize(pour.outlets) < cards) {
        if (!drain.restriction) drain.restriction = Reason{Why::too_few_cards, std::to_string(cards)};
        pour.outlets.clear();
        drain.instances = 0;
        drain.time = Seconds(std::numeric_limits<double>::infinity());
        return pour;
    }
    const double allowed = pour.limit * cards * pour.outlets.front().per_task;
    if (pour.limit > 0 && allowed < drain.instances) {
        rate *= allowed / drain.instances;
        drain.instances = allowed;
        drain.restriction = Reason{Why::max_concurrent, version.spec.key.app};
    }
    drain.time = Seconds(backlog.fpops / rate);
    return pour;
}

// Raises the least busy lanes to one level.
void pour_time(Pour& pour) {
    auto& outlets = pour.outlets;
    std::sort(outlets.begin(), outlets.end(),
              [](const Outlet& a, const Outlet& b) { return a.lane->busy < b.lane->busy; });
    double work = pour.backlog->fpops;
    double rate = 0;
    Seconds level{};
    for (const Outlet& outlet : outlets) {
        if (rate > 0 && level <= outlet.lane->busy) break;
        work += outlet.rate * outlet.lane->busy.count();
        rate += outlet.rate;
        level = Seconds(work / rate);
    }
    for (const Outlet& outlet : outlets) outlet.lane->busy = std::max(outlet.lane->busy, level);
}

void pour_tasks(const Pour& pour, int cards_each) {
    double places =
        static_cast<double>(pour.limit > 0 ? std::min(pour.backlog->tasks, pour.limit) : pour.backlog->tasks);
    places *= cards_each;
    for (const Outlet& outlet : pour.outlets) {
        Lane& lane = *outlet.lane;
        const double taken = std::min(places, (lane.instances - lane.filled) / outlet.per_task);
        lane.filled += taken * outlet.per_task;
        places -= taken;
    }
}

bool can_run(const Snapshot& snapshot, const AppVersion& version) {
    return !snapshot.project(version.project).suspended && version.lacking.empty();
}

// A second of computing takes this long by the clock. Servers reckon the same way.
double stretch(const Snapshot& snapshot, const Resource& resource) {
    const Availability& time = snapshot.state.client.availability;
    return 1 / std::max(0.01, time.on * (resource == resource::cpu ? time.active : time.gpu_active));
}

}  // namespace

Seconds Forecast::longest_wait(std::string_view resource) const {
    Seconds longest{};
    for (const Lane& lane : lanes) {
        if (lane.resource == resource) longest = std::max(longest, lane.busy);
    }
    return longest;
}

Forecast forecast(const Snapshot& snapshot) {
    Forecast result;
    result.lanes.push_back({nullptr, Resource(resource::cpu), static_cast<double>(usable_cpus(snapshot))});
    for (const auto& [id, device] : snapshot.state.devices) {
        if (takes_new_tasks(snapshot, device)) result.lanes.push_back({&device, device.card.resource});
    }
    for (const TaskId id : snapshot.queue.begun) {
        const Task& task = snapshot.task(id);
        if (can_run(snapshot, snapshot.version(task.version))) add_begun(snapshot, task, result.lanes);
    }

    std::vector<Pour> pours;
    for (const auto& [id, backlog] : snapshot.queue.backlogs) {
        const AppVersion& version = snapshot.version(id);
        if (can_run(snapshot, version)) pours.push_back(prepare_pour(snapshot, version, backlog, result));
    }
    // Those with the least choice go first.
    std::stable_sort(pours.begin(), pours.end(),
                     [](const Pour& a, const Pour& b) { return a.outlets.size() < b.outlets.size(); });
    for (Pour& pour : pours) {
        pour_time(pour);
        pour_tasks(pour, std::max(1, card_count(tuning_of(snapshot, snapshot.version(pour.version)).usage)));
    }
    for (Lane& lane : result.lanes) lane.busy *= stretch(snapshot, lane.resource);
    for (auto& [id, drain] : result.drains) drain.time *= stretch(snapshot, snapshot.version(id).spec.usage.resource);
    return result;
}

}  // namespace holdfast
