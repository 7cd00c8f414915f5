// Whether `holdfast run` starts a failed program again. It knows nothing of the program's checkpoints or intentions.
#pragma once

#include <optional>
#include <string>

#include "client/core/model/card.h"
#include "client/core/policy/recovery/device_health.h"
#include "client/core/policy/recovery/error_patterns.h"

namespace holdfast {

struct FailedRun {
    std::optional<ProbeResult> probe;  // the worst of its cards', just after; none if it had no card
    std::optional<int> xid;            // that one of its cards raised shortly before the end
    TextHint hint;                     // from its output
    bool stalled = false;
};

struct Rerun {
    enum class Action { none, restart, other_card };

    Action action = Action::none;
    std::string evidence;  // a clause; empty for a stall with nothing else wrong
};

Rerun judge_rerun(const FailedRun& run);

}  // namespace holdfast
