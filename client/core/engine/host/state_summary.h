// Keeps client_state.xml up to date for other programs, and protects slots from a stock client started after a crash.
#pragma once

#include "client/core/engine/message_log.h"
#include "client/core/ports/boinc_files.h"

namespace holdfast {

class StateSummary {
public:
    void step(const Snapshot& snapshot, BoincFiles& files, MessageLog& log, NextWake& next_wake);

private:
    void protect_slots(const Snapshot& snapshot, BoincFiles& files);

    std::optional<std::string> identity_;  // as last written
    std::string figures_;
    MonoTime written_;
    int protected_slots_ = 0;
};

}  // namespace holdfast
