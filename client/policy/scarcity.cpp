#include "client/policy/scarcity.h"

#include <algorithm>

#include "client/policy/cards.h"
#include "client/policy/usage.h"

namespace holdfast {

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
        if (mode_of(other, snapshot.now.mono) != DeviceMode::automatic || closed(snapshot, other) ||
            unsuited(snapshot, version, other) || snapshot.pairing(version.id, id).held_until > snapshot.now.mono)
            continue;
        // Sharing may fail for want of memory, so each counts for one.
        places += 1;
    }
    if (places < limit) return std::nullopt;
    return Reason{Why::max_concurrent, version.spec.key.app, "its places are kept for faster cards"};
}

}  // namespace holdfast
