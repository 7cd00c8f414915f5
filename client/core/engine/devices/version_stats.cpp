#include "client/core/engine/devices/version_stats.h"

#include <algorithm>

#include "client/core/policy/runtime_estimate.h"

namespace holdfast {
namespace {

std::vector<DeviceId> devices_of(const Run& run) {
    return run.claims.empty() ? std::vector<DeviceId>{cpu_device} : cards_of(run);
}

}  // namespace

void VersionStats::succeeded(const Run& run) {
    const Task& task = context_.task(run.task);
    const AppVersion& version = context_.version(task.version);
    if (!version.has_succeeded) {
        AppVersion& proven = context_.indexed.edit(version.id);
        proven.has_succeeded = true;
        proven.denied.clear();
    }
    for (const DeviceId& card : devices_of(run)) {
        const double expected =
            seconds_per_flop(context_.snapshot(), version, run.claims.empty() ? nullptr : &context_.device(card));
        Pairing& pairing = context_.indexed.edit(PairingKey{task.version, card});
        pairing.failures_in_a_row = 0;
        holds_in_a_row_.erase({task.version, card});
        pairing.held_until = context_.now().mono;
        learn_speed(pairing, expected, task);
    }
}

void VersionStats::failed(const Run& run) {
    const Task& task = context_.task(run.task);
    for (const DeviceId& card : devices_of(run)) {
        Pairing& pairing = context_.indexed.edit(PairingKey{task.version, card});
        const Seconds hold = note_failure(pairing, holds_in_a_row_[{task.version, card}],
                                          active_tasks_.of(run.task).began, context_.now().mono);
        if (hold == Seconds()) continue;
        const std::string happened = fmt::format("{} tasks of {} failed in a row", pairing.failures_in_a_row,
                                                 label(context_.version(task.version)));
        const std::string done = "it is held back for " + describe(hold);
        const bool on_card = !run.claims.empty();
        context_.log(task.project,
                     fmt::format("{} on {}; {}", happened, on_card ? label(context_.device(card)) : "the CPU", done),
                     Severity::notice);
        context_.record({.device = on_card ? card : DeviceId(), .happened = happened, .done = done});
    }
}

void VersionStats::take_back_failure(VersionId version, const DeviceId& card) {
    if (!context_.state().devices.contains(card)) return;
    int& failures = context_.indexed.edit(PairingKey{version, card}).failures_in_a_row;
    failures = std::max(0, failures - 1);
}

void VersionStats::bar(const AppVersion& version, const DeviceId& card, const std::string& evidence) {
    const Device& device = context_.device(card);
    Pairing& pairing = context_.indexed.edit(PairingKey{version.id, card});
    pairing.barred = evidence;
    pairing.barred_with_driver = device.card.driver_version;
    context_.log(version.project,
                 fmt::format("{} does not suit {}: {}. Its tasks will use another card if there is one", label(version),
                             label(device), evidence),
                 Severity::notice);
}

}  // namespace holdfast
