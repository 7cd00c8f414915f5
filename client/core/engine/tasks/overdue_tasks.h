// Gives back the tasks whose deadline has passed, once it is sure that the clock has not merely been set.
#pragma once

#include "client/core/engine/tasks/exit_handler.h"
#include "client/core/policy/schedule/plan.h"

namespace holdfast {

class Overdue {
public:
    Overdue(Context& context, Aftermath& aftermath) : context_(context), aftermath_(aftermath) {}

    // The last plan says why tasks wait.
    void step(const Plan& plan, Agenda& agenda);

private:
    Seconds uptime() const;  // sleep included
    void note_arrivals();
    bool is_surely_late(const Task& task, Seconds grace, Agenda& agenda) const;

    Context& context_;
    Aftermath& aftermath_;
    std::map<TaskId, Seconds> arrivals_;  // the last task of each batch, and the uptime at which it was first seen
};

}  // namespace holdfast
