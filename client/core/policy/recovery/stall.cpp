#include "client/core/policy/recovery/stall.h"

#include <algorithm>
#include <cmath>

namespace holdfast {

using namespace std::chrono_literals;

std::optional<Seconds> stall_limit(double stall_timeout, const Attempts& attempts, bool card_in_trouble) {
    if (stall_timeout <= 0) return std::nullopt;
    const Seconds timeout(card_in_trouble ? std::min(stall_timeout, 60.0) : stall_timeout);
    return std::max(timeout, attempts.longest_silence * 10);
}

Seconds stall_examination(Seconds limit) {
    return std::clamp<Seconds>(limit / 10, 1s, 30s);
}

StallVerdict judge_stall(const StallEvidence& evidence, const Attempts& attempts) {
    // The BOINC library's own timer uses far less than this.
    const bool busy = evidence.cpu_used > evidence.examined / 20 || evidence.card_busy.value_or(false);
    if (!busy) return StallVerdict::restart;

    // Healthy wrappers are silent for hours. Only a task that has checkpointed regularly is known to be stuck.
    const bool was_regular = evidence.checkpoints >= (evidence.card_in_trouble ? 1 : 5);
    const bool same_place = attempts.busy_stall_at && std::abs(*attempts.busy_stall_at - evidence.fraction) < 0.01;
    return was_regular && !same_place ? StallVerdict::restart_though_busy : StallVerdict::warn;
}

}  // namespace holdfast
