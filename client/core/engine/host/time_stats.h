// Measures how much of the time the client runs and may compute, which servers need to know how much work to send.
#pragma once

#include "client/core/engine/context.h"

namespace holdfast {

class TimeStats {
public:
    explicit TimeStats(Context& context);

    void step(NextWake& next_wake);

private:
    Context& context_;
    Availability now_;  // ahead of what is saved
    MonoTime counted_;
    Seconds asleep_;
    MonoTime saved_;
    double cpu_share_ = 1;  // of the time since `counted_`
    double gpu_share_ = 1;
    bool network_allowed_ = true;
};

}  // namespace holdfast
