// Measures how much of the time the client runs and may compute, which servers need to know how much work to send.
#pragma once

#include "client/core/engine/engine_clock.h"
#include "client/core/engine/indexed_state.h"

namespace holdfast {

struct TimeStatsDeps {
    const EngineClock& clock_;
    IndexedState& state_;
    const TakeSnapshot& snapshot_;
};

class TimeStats : private TimeStatsDeps {
public:
    explicit TimeStats(const TimeStatsDeps& deps);

    void step(NextWake& next_wake);

private:
    Availability now_ = state_.client().availability;  // ahead of what is saved
    MonoTime counted_ = clock_.started().mono;
    Seconds asleep_ = clock_.time_asleep();
    MonoTime saved_ = counted_;
    double cpu_share_ = 1;  // of the time since `counted_`
    double gpu_share_ = 1;
    bool network_allowed_ = true;
};

}  // namespace holdfast
