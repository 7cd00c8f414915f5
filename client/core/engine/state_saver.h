// Commits the changed state to the store. The engine records its intent, then acts.
#pragma once

#include "client/core/engine/message_log.h"

namespace holdfast {

struct StateSaverDeps {
    EngineClock& clock_;
    IndexedState& state_;
    MessageLog& log_;
    Store& store_;
};

class StateSaver : private StateSaverDeps {
public:
    explicit StateSaver(const StateSaverDeps& deps) : StateSaverDeps(deps) {}

    // After a failure nothing new starts, and the changes are kept for the next try.
    Status save(Survives survives);
    const std::optional<Reason>& failure() const { return failure_; }

    // Ends a user's command: if it was applied, that is fsynced before the user is told.
    Status end_command(const Status& applied = {});

    // Has the save that ends this turn fsynced, and then does what could not be undone.
    void after_save(std::function<void()> action);
    void save_turn(NextWake& next_wake);

private:
    std::optional<Reason> failure_;
    std::vector<std::function<void()>> after_save_;
};

}  // namespace holdfast
