#include "client/core/policy/recovery/device_numbering.h"

#include "client/core/policy/device_eligibility.h"

namespace holdfast {
namespace {

bool has_host_numbering(const Snapshot& snapshot, const ActiveTask& run) {
    return snapshot.version_of(run.task).host_numbering;
}

// On the first card both numberings say 0.
bool numberings_differ(const Snapshot& snapshot, const ActiveTask& run) {
    return !run.claims.empty() && snapshot.state.devices.at(run.claims.front().card).card.stock_number != 0;
}

}  // namespace

Numbering choose_numbering(const Snapshot& snapshot, const ActiveTask& run, NumberingTrial trial) {
    const bool on_trial = trial == NumberingTrial::on && numberings_differ(snapshot, run);
    return !run.claims.empty() && (has_host_numbering(snapshot, run) || on_trial) ? Numbering::host : Numbering::view;
}

bool proves_host_numbering(const Snapshot& snapshot, const ActiveTask& run, NumberingTrial& trial) {
    if (!numberings_differ(snapshot, run) || has_host_numbering(snapshot, run)) return false;
    trial = NumberingTrial::over;
    return run.numbering == Numbering::host;
}

bool should_renumber(const Snapshot& snapshot, const ActiveTask& run, NumberingTrial& trial) {
    if (!numberings_differ(snapshot, run)) return false;
    if (run.numbering == Numbering::host) {
        trial = NumberingTrial::over;
        return !has_host_numbering(snapshot, run);
    }
    if (has_host_numbering(snapshot, run)) return true;
    const Device& card = snapshot.state.devices.at(run.claims.front().card);
    if (trial == NumberingTrial::none && is_first_card_worse(snapshot, card, snapshot.task(run.task).attempts))
        trial = NumberingTrial::on;
    return trial == NumberingTrial::on;
}

}  // namespace holdfast
