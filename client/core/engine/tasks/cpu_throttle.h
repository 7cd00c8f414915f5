// Applies cpu_usage_limit. Tasks take turns in short beats, so that the load is even and fans do not surge.
#pragma once

#include "client/core/engine/tasks/active_tasks.h"

namespace holdfast {

struct CpuThrottleDeps {
    const TakeSnapshot& snapshot_;
    ActiveTasks& active_tasks_;
};

class CpuThrottle : private CpuThrottleDeps {
public:
    explicit CpuThrottle(const CpuThrottleDeps& deps) : CpuThrottleDeps(deps) {}

    void step(NextWake& next_wake);

private:
    void share_beat(std::vector<ActiveTask*> runs, double duty);

    MonoTime next_beat_;
};

}  // namespace holdfast
