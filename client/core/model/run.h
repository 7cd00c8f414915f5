// One stretch of a task's computing, from the decision to start it until its end has been judged. Never stored.
#pragma once

#include <optional>
#include <vector>

#include "client/core/model/card.h"
#include "client/core/model/reason.h"
#include "client/core/model/task.h"

namespace holdfast {

enum class Phase {
    preparing,  // its slot or its view is not ready
    starting,
    running,
    paused,     // in memory
    stopping,   // told to quit or abort, or killed
    finishing,  // past boinc_finish: its cards are handed on, but it still holds their memory
    judging,    // the process has gone
};

struct Claim {
    DeviceId card;
    Share share = whole_card;

    bool operator==(const Claim&) const = default;
};

struct Run {
    TaskId task{};
    Phase phase = Phase::preparing;
    std::vector<Claim> claims;
    Usage usage;
    Progress progress;           // elapsed time is counted up to `since`
    MonoTime since;              // when the phase began
    std::optional<Reason> held;  // why it is paused or stopping
    bool locked = true;          // false once it has handed its cards on, or if an earlier client started it
    int pid = 0;
    double memory_bytes = 0;
    bool resting = false;  // running, but held for a moment by the throttle
    Seconds turn_began{};  // the elapsed time at which it last started or resumed
    double virtual_bytes = 0;
    double swap_bytes = 0;

    Seconds elapsed(MonoTime now) const {
        return progress.elapsed + (phase == Phase::running && !resting ? now - since : Seconds());
    }
    bool holds_cards() const { return phase != Phase::finishing && phase != Phase::judging; }
};

}  // namespace holdfast
