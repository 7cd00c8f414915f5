#include "client/core/policy/task_limits.h"

namespace holdfast {
namespace {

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

}  // namespace holdfast
