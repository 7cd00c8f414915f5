// The engine's time, and the requests for its next turn. An event only records what happened and asks for a turn.
#pragma once

#include "client/core/policy/snapshot.h"
#include "client/core/ports/machine.h"

namespace holdfast {

class EngineClock {
public:
    explicit EngineClock(Clock& clock) : clock_(clock), started_(clock.now()) {}

    Now now() const { return turn_ ? *turn_ : clock_.now(); }
    Now started() const { return started_; }  // the client
    Seconds time_asleep() const { return clock_.time_asleep(); }

    // A turn that checks on the running tasks and saves, but makes no plan unless a task waits for one.
    void wake_now() { clock_.wake_at(now().mono); }

    void replan_now() {
        replan_due_ = true;
        wake_now();
    }

    // For a change that no device is waiting for. It is saved and transfers go on at once, but on a host with many
    // tasks running, the plan may wait a moment for other changes.
    void replan_soon() {
        replan_wanted_ = true;
        wake_now();
    }

    bool is_replan_due() const { return replan_due_; }
    bool is_replan_wanted() const { return replan_wanted_; }

    // Time stands still during a turn, so that all parts agree on what is due.
    void begin_turn() {
        turn_ = clock_.now();
        replan_due_ = replan_wanted_ = false;
    }

    void end_turn(NextWake next_wake) {
        clock_.wake_at(replan_due_ || replan_wanted_ ? now().mono : next_wake.next);
        turn_.reset();
    }

private:
    Clock& clock_;
    Now started_;
    std::optional<Now> turn_;
    bool replan_due_ = false;
    bool replan_wanted_ = false;
};

}  // namespace holdfast
