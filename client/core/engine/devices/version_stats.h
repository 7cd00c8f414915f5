// Keeps what tasks show of a version on a card: its speed, its failures in a row, that it does not suit the card, and
// which device numbers it needs.
#pragma once

#include "client/core/engine/message_log.h"
#include "client/core/policy/recovery/device_numbering.h"

namespace holdfast {

struct VersionStatsDeps {
    const EngineClock& clock_;
    IndexedState& state_;
    const TakeSnapshot& snapshot_;
    MessageLog& log_;
};

class VersionStats : private VersionStatsDeps {
public:
    explicit VersionStats(const VersionStatsDeps& deps) : VersionStatsDeps(deps) {}

    void succeeded(const ActiveTask& run);
    void failed(const ActiveTask& run);
    void take_back_failure(VersionId version, const DeviceId& card);

    // Keeps the version off the card for as long as it has this driver.
    void bar(const AppVersion& version, const DeviceId& card, const std::string& evidence);

    Numbering numbering_for(const ActiveTask& run) { return choose_numbering(snapshot_(), run, trial_of(run)); }
    void numbering_worked(const ActiveTask& run);  // it was seen on its own card, or finished

    // These say whether the run is to be repeated with the other numbering, rather than blamed on task or card.
    bool renumber_after_wrong_card(const ActiveTask& run);
    bool renumber_after_failure(const ActiveTask& run) { return should_renumber(snapshot_(), run, trial_of(run)); }

private:
    NumberingTrial& trial_of(const ActiveTask& run) { return numbering_trials_[state_.task(run.task).version]; }

    std::map<PairingKey, int> holds_in_a_row_;
    std::map<VersionId, NumberingTrial> numbering_trials_;
};

}  // namespace holdfast
