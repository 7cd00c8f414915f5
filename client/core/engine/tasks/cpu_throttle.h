// Holds tasks to their share of the time. They take turns in short beats, so that the load is even and fans do not
// surge.
#pragma once

#include "client/core/engine/tasks/active_tasks.h"

namespace holdfast {

class CpuThrottle {
public:
    CpuThrottle(Context& context, ActiveTasks& active_tasks) : context_(context), active_tasks_(active_tasks) {}

    void step(NextWake& next_wake);

private:
    void deal(std::vector<Run*> runs, double duty);

    Context& context_;
    ActiveTasks& active_tasks_;
    std::map<TaskId, double> owed_;  // in beats
    MonoTime next_beat_;
};

}  // namespace holdfast
