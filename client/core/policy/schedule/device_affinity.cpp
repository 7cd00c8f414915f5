#include "client/core/policy/schedule/device_affinity.h"

#include <algorithm>

#include "client/core/policy/device_eligibility.h"
#include "client/core/policy/runtime_estimate.h"

namespace holdfast {
namespace {

using namespace std::chrono_literals;

constexpr Seconds wait_for_own_card = 30s;
constexpr Seconds gone_when_absent = 5min;
constexpr Seconds gone_when_out = 1h;

// When the task may first use another card of the model, and a card of another model.
struct MoveTimes {
    std::optional<MonoTime> same_model;
    std::optional<MonoTime> any;
};

// Whether, without this card, enough of the task's other cards and of this one's model are left for it.
bool has_twin(const Snapshot& snapshot, const Task& task, const Device& home) {
    const AppVersion& version = snapshot.version(task.version);
    const auto will_do = [&](const auto& entry) {
        const Device& other = entry.second;
        const bool healthy = other.health == Health::usable || other.health == Health::suspect;
        const bool is_home = std::ranges::count(task.home, other.card.id) > 0;
        return &other != &home && (is_home || other.card.name == home.card.name) && healthy &&
               !ruled_out(snapshot, other) && mode_of(other, snapshot.now.mono) == DeviceMode::automatic &&
               !paused_or_lent(snapshot, other) && !unsuited(snapshot, version, other);
    };
    return std::ranges::count_if(snapshot.state.devices, will_do) >= std::ssize(task.home);
}

MoveTimes move_times(const Snapshot& snapshot, const Task& task, const Device& home) {
    const MonoTime now = snapshot.now.mono;
    const AppVersion& version = snapshot.version(task.version);
    const auto gone_at = [&](MonoTime time) {
        return has_twin(snapshot, task, home) ? std::nullopt : std::optional(time);
    };
    if (ruled_out(snapshot, home) || unsuited(snapshot, version, home)) return {now, gone_at(now)};
    if (paused_or_lent(snapshot, home)) return {};
    switch (home.health) {
        case Health::absent:
            return {home.unusable_since + wait_for_own_card, gone_at(home.unusable_since + gone_when_absent)};
        case Health::out:
            return {home.unusable_since + wait_for_own_card, gone_at(home.unusable_since + gone_when_out)};
        case Health::suspect:
        case Health::occupied: return {home.unusable_since + wait_for_own_card};
        case Health::usable: break;
    }
    return {task.not_before + wait_for_own_card};  // other tasks have taken it meanwhile
}

}  // namespace

bool DeviceAffinity::is_home(const Device& device) const {
    return device.card.id != avoid && std::ranges::count(task->home, device.card.id) > 0;
}

bool DeviceAffinity::allows(const Device& device) const {
    if (device.card.id == avoid) return false;
    return range == Range::any || is_home(device) || (range == Range::same_model && device.card.name == model);
}

DeviceAffinity affinity_of(const Snapshot& snapshot, const Task& task) {
    DeviceAffinity affinity{.task = &task};
    const auto& devices = snapshot.state.devices;
    const auto is_known = [&](const DeviceId& id) { return devices.contains(id); };
    if (!task.spec.only_device.empty()) return affinity;
    if (task.home.empty() || !std::ranges::all_of(task.home, is_known)) return affinity;

    const MonoTime now = snapshot.now.mono;
    const Device& first = devices.at(task.home.front());
    affinity.model = first.card.name;
    if (task.attempts.avoid == first.card.id && has_twin(snapshot, task, first)) {
        affinity.avoid = first.card.id;
        affinity.range = Range::same_model;
        return affinity;
    }
    if (task.saved.elapsed == Seconds()) return affinity;  // no checkpoint, so nothing ties it

    NextWake same_model;
    NextWake any;
    for (const DeviceId& id : task.home) {
        const MoveTimes times = move_times(snapshot, task, devices.at(id));
        same_model.at(times.same_model);
        any.at(times.any);
        // Waiting must not cost the deadline. But a card that is only being tested is about to answer.
        const MonoTime latest = snapshot.now.to_mono(task.spec.deadline) - 2 * time_left(snapshot, task, &first) - 1h;
        any.at(std::max(latest, std::max(task.not_before, devices.at(id).unusable_since) + wait_for_own_card));
    }
    // One that ran on several models at once is tied to none.
    const auto is_other_model = [&](const DeviceId& id) { return devices.at(id).card.name != affinity.model; };
    if (std::ranges::any_of(task.home, is_other_model)) any.at(same_model.next);
    if (any.next <= now) return affinity;
    affinity.range = same_model.next && *same_model.next <= now ? Range::same_model : Range::home;
    if (affinity.range == Range::home) any.at(same_model.next);
    affinity.widens = any.next;
    return affinity;
}

}  // namespace holdfast
