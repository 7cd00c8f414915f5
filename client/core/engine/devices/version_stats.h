// Keeps what tasks show of a version on a card: its speed, its failures in a row, and that it does not suit the card.
#pragma once

#include "client/core/engine/tasks/active_tasks.h"

namespace holdfast {

class VersionStats {
public:
    VersionStats(Context& context, ActiveTasks& active_tasks) : context_(context), active_tasks_(active_tasks) {}

    void succeeded(const Run& run);
    void failed(const Run& run);
    void take_back_failure(VersionId version, const DeviceId& card);

    // Keeps the version off the card for as long as it has this driver.
    void bar(const AppVersion& version, const DeviceId& card, const std::string& evidence);

private:
    Context& context_;
    ActiveTasks& active_tasks_;
    std::map<PairingKey, int> holds_in_a_row_;
};

}  // namespace holdfast
