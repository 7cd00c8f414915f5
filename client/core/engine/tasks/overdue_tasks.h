// Aborts the tasks whose deadline has passed, by the rules of policy/recovery/overdue.h.
#pragma once

#include "client/core/engine/tasks/exit_handler.h"
#include "client/core/policy/schedule/plan.h"

namespace holdfast {

struct OverdueTasksDeps {
    const TurnClock& clock_;
    const TakeSnapshot& snapshot_;
    ExitHandler& exit_handler_;
};

class OverdueTasks : private OverdueTasksDeps {
public:
    explicit OverdueTasks(const OverdueTasksDeps& deps) : OverdueTasksDeps(deps) {}

    // The last plan says why tasks wait.
    void step(const Plan& plan, NextWake& next_wake);

private:
    std::map<TaskId, Seconds> arrivals_;  // the last task of each batch, and the uptime at which it was first seen
};

}  // namespace holdfast
