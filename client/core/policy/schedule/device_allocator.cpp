#include "client/core/policy/schedule/device_allocator.h"

#include <algorithm>
#include <tuple>

#include "client/core/policy/device_eligibility.h"
#include "client/core/policy/resource_usage.h"
#include "client/core/policy/runtime_estimate.h"
#include "client/core/policy/schedule/max_concurrent.h"

namespace holdfast {
namespace {

double card_memory(const AppVersion& version) {
    return std::max(version.spec.usage.card_memory_bytes, version.measured_card_memory_bytes);
}

// An obstacle that goes when some of our tasks end.
bool is_crowding(const Reason& reason) {
    return reason.why == Why::card_full || reason.why == Why::card_memory_in_use || reason.why == Why::sharing_less ||
           reason.why == Why::card_reserved;
}

bool is_personal(const Reason& reason) {
    return reason.why == Why::waiting_for_own_card || reason.why == Why::trying_another_card;
}

// The nearer that an obstacle is to going, the better it explains a wait.
int remoteness(const Reason& reason) {
    if (is_crowding(reason)) return 0;
    switch (reason.why) {
        case Why::card_ignored:
        case Why::card_weaker:
        case Why::card_excluded: return 3;
        case Why::version_barred:
        case Why::version_excluded:
        case Why::lacks_api:
        case Why::card_too_small:
        case Why::card_too_slow: return 2;

        default: return 1;
    }
}

}  // namespace

DeviceAllocator::DeviceAllocator(const Snapshot& snapshot, NextWake& review) : snapshot_(snapshot), review_(review) {
    for (const auto& [id, device] : snapshot.state.devices) {
        Room& room = allocator_[id];
        room.device = &device;
        room.setting = setting_for(snapshot.settings, device);
        room.closed = closed(snapshot, device);
        if (!room.closed) room.closed = snapshot.computing_stopped ? snapshot.computing_stopped : snapshot.gpus_stopped;
        if (room.closed) review_.at(room.closed->until);
        if (device.mode_until > snapshot.now.mono) review_.at(device.mode_until);
    }
    // A task whose files are being checked after a failure is about to want its cards back.
    for (const auto& [id, run] : snapshot.runs) {
        if (run.phase != Phase::judging || !run.why_stopped || run.why_stopped->why != Why::being_judged) continue;
        for (const Claim& claim : run.claims) {
            if (Room& room = allocator_.at(claim.card); !room.closed) room.closed = run.why_stopped;
        }
    }
}

void DeviceAllocator::enter(Room& room, const AppVersion& version, Share share, Seconds time) {
    room.processes += 1;
    room.memory_bytes += card_memory(version);
    if (share == 0) return;
    room.used += share;
    room.tasks += 1;
    room.busy_for = std::max(room.busy_for, time);
}

void DeviceAllocator::occupy(const ActiveTask& run) {
    if (run.phase == Phase::judging) return;
    const Task& task = snapshot_.task(run.task);
    for (const Claim& claim : run.claims) {
        Room& room = allocator_.at(claim.card);
        enter(room, snapshot_.version(task.version), run.holds_cards() ? claim.share : 0,
              time_left(snapshot_, task, room.device));
    }
}

void DeviceAllocator::expect(const std::vector<DeviceId>& cards) {
    for (const DeviceId& card : cards) {
        if (const auto room = allocator_.find(card); room != allocator_.end()) room->second.expected = true;
    }
}

bool DeviceAllocator::has_slow_card_free(const Resource& resource) const {
    return std::any_of(allocator_.begin(), allocator_.end(), [&](const auto& entry) {
        const Room& room = entry.second;
        return room.device->card.resource == resource && room.used < whole_card && room.refusal &&
               room.refusal->why == Why::card_too_slow;
    });
}

std::optional<Reason> DeviceAllocator::forbids(const Room& room, const AllocationRequest& candidate) const {
    const Device& device = *room.device;
    if (room.closed) return room.closed;
    if (auto reason = unsuited(snapshot_, candidate.version, device)) return reason;
    if (!candidate.affinity.allows(device)) {
        const Why why = candidate.affinity.avoid.empty() ? Why::waiting_for_own_card : Why::trying_another_card;
        return Reason{why, label(snapshot_.state.devices.at(candidate.task.home.front()))};
    }
    if (mode_of(device, snapshot_.now.mono) == DeviceMode::draining && !candidate.affinity.is_home(device)) {
        return Reason{Why::card_draining, label(device), {}, device.mode_until};
    }
    const MonoTime held_until = snapshot_.pairing(candidate.version.id, device.card.id).held_until;
    if (held_until > snapshot_.now.mono && !candidate.task.started)
        return Reason{Why::version_held, label(device), label(candidate.version), held_until};
    if (candidate.task.started || !candidate.task.spec.only_device.empty()) return std::nullopt;
    return outclassed(snapshot_, candidate.version, device);
}

std::optional<Reason> DeviceAllocator::crowds(const Room& room, const AllocationRequest& candidate,
                                              Seconds time) const {
    const Card& card = room.device->card;
    const auto because = [&](Why why) { return Reason{why, label(*room.device)}; };
    if (room.used + share_of(candidate.usage, room.setting) > whole_card ||
        (room.setting.max_tasks > 0 && room.tasks >= room.setting.max_tasks) ||
        (card.exclusive_mode && room.processes > 0)) {
        return because(Why::card_full);
    }
    const int most = snapshot_.pairing(candidate.version.id, card.id).most_at_once;
    if (most > 0 && room.processes >= most) return because(Why::sharing_less);
    // What was measured says only how much it likes to take, so alone it may always try.
    if (room.processes > 0 && card.memory_bytes > 0 &&
        room.memory_bytes + card_memory(candidate.version) > card.memory_bytes) {
        return because(Why::card_memory_in_use);
    }
    if (room.reserved_for && time > *room.reserved_for * 1.05) return because(Why::card_reserved);
    return std::nullopt;
}

// Best first.
std::vector<DeviceAllocator::Offer> DeviceAllocator::offers(const AllocationRequest& candidate, bool home_only) {
    const Seconds allowed =
        (candidate.task.spec.deadline - snapshot_.now.wall) / stretch(snapshot_, candidate.usage.resource);
    std::vector<Offer> found;
    Seconds soonest = Seconds::max();  // at which it could be done, after waiting for a card
    Seconds shortest = Seconds::max();
    for (auto& [id, room] : allocator_) {
        if (room.device->card.resource != candidate.usage.resource) continue;
        if (const DeviceId& only = candidate.task.spec.only_device; !only.empty() && only != id) continue;

        Offer offer{&room, forbids(room, candidate), {}};
        // A card that is being tested is about to answer. At the client's start, all are.
        if (!offer.obstacle || (offer.obstacle->why == Why::card_suspect && candidate.affinity.allows(*room.device) &&
                                !unsuited(snapshot_, candidate.version, *room.device))) {
            offer.time = time_left(snapshot_, candidate.task, room.device);
            soonest = std::min(soonest, room.busy_for + offer.time);
            shortest = std::min(shortest, offer.time);
        }
        found.push_back(std::move(offer));
    }
    if (home_only)
        std::erase_if(found, [&](const Offer& offer) { return !candidate.affinity.is_home(*offer.room->device); });
    for (Offer& offer : found) {
        if (offer.obstacle) continue;
        // If it is short of time, the faster card will be cleared for it.
        const bool risky = offer.time * caution > allowed && offer.time > std::min(soonest, shortest * 1.25);
        const bool too_slow = risky && shortest <= allowed && card_count(candidate.usage) == 1;
        offer.obstacle = too_slow ? Reason{Why::card_too_slow, label(*offer.room->device)}
                                  : crowds(*offer.room, candidate, offer.time);
    }
    const auto rank = [&](const Offer& offer) {
        const Room& room = *offer.room;
        return std::tuple(!candidate.affinity.allows(*room.device),
                          offer.obstacle ? 1 + remoteness(*offer.obstacle) : 0,
                          !candidate.affinity.is_home(*room.device), room.device->card.name != candidate.affinity.model,
                          offer.obstacle ? room.busy_for : Seconds(), room.expected, room.used,
                          -room.device->card.peak_flops, room.processes, room.device->number);
    };
    std::sort(found.begin(), found.end(), [&](const Offer& a, const Offer& b) { return rank(a) < rank(b); });
    return found;
}

Reason DeviceAllocator::refuse(const AllocationRequest& candidate, std::vector<Offer>& offers) {
    const auto count = static_cast<std::size_t>(card_count(candidate.usage));
    if (offers.empty()) return {Why::no_such_card, candidate.usage.resource, candidate.task.spec.only_device};
    Reason reason =
        offers.size() < count ? Reason{Why::too_few_cards, std::to_string(count)} : *offers[count - 1].obstacle;
    for (const Offer& offer : offers) {
        if (offer.obstacle) review_.at(offer.obstacle->until);
        // That one task may not come here explains less than whatever keeps the others away.
        if (!offer.room->refusal || is_personal(*offer.room->refusal))
            offer.room->refusal = offer.obstacle.value_or(reason);
    }
    if (!is_crowding(reason)) return reason;

    // Keep its cards for it, or a stream of smaller tasks would hold it back for ever.
    offers.resize(count);
    Seconds wait{};
    for (const Offer& offer : offers) wait = std::max(wait, offer.room->busy_for);
    for (const Offer& offer : offers) {
        if (!offer.room->reserved_for) offer.room->reserved_for = wait;
        if (!offer.obstacle) offer.room->refusal = Reason{Why::card_reserved, label(*offer.room->device)};
    }
    return reason.why == Why::card_full && candidate.task.home.empty() ? Reason{Why::queued} : reason;
}

tl::expected<std::vector<Claim>, Reason> DeviceAllocator::place(const AllocationRequest& candidate, bool home_only) {
    std::vector<Offer> found = offers(candidate, home_only);
    const auto count = static_cast<std::size_t>(card_count(candidate.usage));
    if (found.size() < count || found[count - 1].obstacle) {
        if (home_only) return tl::unexpected(Reason{Why::queued});
        review_.at(candidate.affinity.widens);
        return tl::unexpected(refuse(candidate, found));
    }
    std::vector<Claim> claims;
    for (std::size_t i = 0; i < count; ++i) {
        Room& room = *found[i].room;
        claims.push_back({room.device->card.id, share_of(candidate.usage, room.setting)});
        enter(room, candidate.version, claims.back().share, found[i].time);
    }
    return claims;
}

void DeviceAllocator::explain(const Resource& resource, const Reason& reason) {
    for (auto& [id, room] : allocator_) {
        if (room.device->card.resource == resource && !room.refusal) room.refusal = reason;
    }
}

std::map<DeviceId, Reason> DeviceAllocator::idle_reasons() const {
    std::map<DeviceId, Reason> reasons;
    for (const auto& [id, room] : allocator_) {
        if (room.closed) {
            reasons[id] = *room.closed;
        } else if (mode_of(*room.device, snapshot_.now.mono) == DeviceMode::draining) {
            reasons[id] = {Why::card_draining, label(*room.device), {}, room.device->mode_until};
        } else {
            reasons[id] = room.refusal.value_or(Reason{Why::no_tasks});
        }
    }
    return reasons;
}

}  // namespace holdfast
