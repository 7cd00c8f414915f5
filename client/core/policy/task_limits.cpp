#include "client/core/policy/task_limits.h"

#include <algorithm>
#include <cmath>

namespace holdfast {
namespace {

using namespace std::chrono_literals;

std::optional<Outcome> if_over(double used, double bound, int status, const char* what, const char* who_allows) {
    if (bound <= 0 || used <= bound) return std::nullopt;
    return Outcome{ReportState::compute_error, status,
                   fmt::format("it used {:.0f} MiB of {}, and {} {:.0f} MiB", used / (1 << 20), what, who_allows,
                               bound / (1 << 20))};
}

}  // namespace

std::optional<Outcome> exceeded_limit(const TaskLimits& limits, Seconds elapsed, double memory_bytes) {
    if (elapsed > limits.time) {
        return Outcome{ReportState::compute_error, exit_code::time_limit,
                       "it ran for longer than its project allows, which is " + describe(limits.time)};
    }
    const auto over = [&](double bound, const char* who_allows) {
        return if_over(memory_bytes, bound, exit_code::memory_limit, "memory", who_allows);
    };
    if (auto outcome = over(limits.host_memory_bytes, "the preferences allow")) return outcome;
    return over(limits.project_memory_bytes, "its project allows");
}

std::optional<Outcome> exceeded_disk_bound(double bound_bytes, double disk_bytes) {
    return if_over(disk_bytes, bound_bytes, exit_code::disk_limit, "disk", "its project allows");
}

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
