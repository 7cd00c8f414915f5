// Gives back the tasks whose deadline has passed, once it is sure that the clock has not merely been set.
#pragma once

#include "client/core/engine/tasks/exit_handler.h"
#include "client/core/policy/schedule/plan.h"

namespace holdfast {

class OverdueTasks {
public:
    OverdueTasks(Context& context, ExitHandler& exit_handler) : context_(context), exit_handler_(exit_handler) {}

    // The last plan says why tasks wait.
    void step(const Plan& plan, NextWake& next_wake);

private:
    Seconds uptime() const;  // sleep included
    void note_arrivals();
    bool is_surely_late(const Task& task, Seconds grace, NextWake& next_wake) const;

    Context& context_;
    ExitHandler& exit_handler_;
    std::map<TaskId, Seconds> arrivals_;  // the last task of each batch, and the uptime at which it was first seen
};

}  // namespace holdfast
