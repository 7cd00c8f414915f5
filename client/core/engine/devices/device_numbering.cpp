#include "client/core/engine/devices/device_numbering.h"

#include "client/core/policy/device_eligibility.h"

namespace holdfast {

// On the first card both numberings say 0.
bool DeviceNumbering::tells_them_apart(const Run& run) const {
    return !run.claims.empty() && context_.device(run.claims.front().card).card.stock_number != 0;
}

Numbering DeviceNumbering::for_run(const Run& run) const {
    const AppVersion& version = version_of(run);
    const auto trial = trials_.find(version.id);
    const bool on_trial = trial != trials_.end() && trial->second == Trial::on && tells_them_apart(run);
    return !run.claims.empty() && (version.host_numbering || on_trial) ? Numbering::host : Numbering::view;
}

void DeviceNumbering::worked(const Run& run) {
    const AppVersion& version = version_of(run);
    if (!tells_them_apart(run) || version.host_numbering) return;
    trials_[version.id] = Trial::over;
    if (active_tasks_.of(run.task).numbering == Numbering::view) return;
    context_.indexed.edit(version.id).host_numbering = true;
    context_.log(version.project,
                 fmt::format("{} works with the host's card numbers, and is given them from now on", label(version)));
}

bool DeviceNumbering::strayed(const Run& run) {
    const AppVersion& version = version_of(run);
    if (active_tasks_.of(run.task).numbering == Numbering::view) {
        context_.indexed.edit(version.id).host_numbering = true;
        return true;
    }
    trials_[version.id] = Trial::over;
    return !version.host_numbering;
}

bool DeviceNumbering::failed(const Run& run) {
    const AppVersion& version = version_of(run);
    if (!tells_them_apart(run)) return false;
    const auto trial = trials_.find(version.id);
    if (active_tasks_.of(run.task).numbering == Numbering::host) {
        trials_[version.id] = Trial::over;
        return !version.host_numbering;
    }
    if (version.host_numbering) return true;
    if (trial != trials_.end()) return trial->second == Trial::on;
    const Device& card = context_.device(run.claims.front().card);
    if (!is_first_card_worse(context_.snapshot(), card, context_.task(run.task).attempts)) return false;
    trials_[version.id] = Trial::on;
    return true;
}

}  // namespace holdfast
