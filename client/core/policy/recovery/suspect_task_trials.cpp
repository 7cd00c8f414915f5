#include "client/core/policy/recovery/suspect_task_trials.h"

#include <algorithm>
#include <cmath>

namespace holdfast {
namespace {

constexpr int outages_of_a_suspect = 3;
constexpr double enough_suspicion = 2.9;
constexpr Seconds longest_phase = 5min;  // cards may be idle meanwhile

Seconds tolerance(const Attempts& attempts) {
    return std::max<Seconds>(1.5s, attempts.last_failed_run / 20);
}

}  // namespace

bool is_suspect(const Attempts& attempts) {
    return attempts.outages_since >= outages_of_a_suspect;
}

bool is_culprit(const Attempts& attempts) {
    return attempts.suspicion >= enough_suspicion;
}

bool is_same_place(const Attempts& attempts, Seconds ran) {
    return std::chrono::abs(ran - attempts.last_failed_run) <= tolerance(attempts);
}

Seconds quiet_time(const Attempts& attempts) {
    return std::min<Seconds>(10s + attempts.longest_failed_run * 3, longest_phase);
}

Seconds trial_time(const Attempts& attempts) {
    return std::min<Seconds>(10s + attempts.longest_failed_run * 1.5, longest_phase);
}

void note_outage(Attempts& attempts, Seconds ran, const TrialRecord& trial) {
    const bool again = attempts.outages_since > 0 && is_same_place(attempts, ran);
    const Seconds longest = std::max<Seconds>({again ? ran : attempts.longest_failed_run, ran, 1s});
    if (trial.quiet > 0s && (again || trial.alone)) {
        const Seconds target = again ? std::min(longest, tolerance(attempts) * 2) : longest;
        attempts.suspicion += std::log10((longest + trial.quiet) / target);
    } else if (again && !is_suspect(attempts)) {
        attempts.suspicion += 0.5;  // a driver that fails at regular intervals does the same, so this is no proof
    }
    // A run that ended elsewhere than the last may have met an unrelated outage, so it cannot be the last proof.
    if (!again && attempts.outages_since < 20)
        attempts.suspicion = std::min(attempts.suspicion, enough_suspicion - 0.1);
    ++attempts.outages_since;
    attempts.longest_failed_run = std::max(attempts.longest_failed_run, ran);
    attempts.last_failed_run = ran;
}

void clear_suspicion(Attempts& attempts) {
    attempts.outages_since = 0;
    attempts.suspicion = 0;
    attempts.longest_failed_run = attempts.last_failed_run = {};
}

std::optional<Reason> kept_out_by_trial(const Snapshot& snapshot, const Task& task) {
    const DriverResetTrial* trial = snapshot.trial;
    if (!trial || !snapshot.state.tasks.contains(trial->task)) return std::nullopt;
    const bool quiet = snapshot.now.mono < trial->quiet_until;
    const bool waits = task.id == trial->task
                           ? quiet
                           : is_suspect(task.attempts) || (!task.started && trial->versions.contains(task.version));
    if (!waits) return std::nullopt;
    return Reason{Why::testing_driver,
                  snapshot.task(trial->task).spec.name,
                  {},
                  task.id == trial->task ? std::optional(trial->quiet_until) : std::nullopt};
}

}  // namespace holdfast
