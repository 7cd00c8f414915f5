// Holds tasks to their share of the time. They take turns in short beats, so that the load is even and fans do not
// surge.
#pragma once

#include "client/core/engine/tasks/active_tasks.h"

namespace holdfast {

class Throttle {
public:
    Throttle(Context& context, Vigils& vigils) : context_(context), vigils_(vigils) {}

    void step(Agenda& agenda);

private:
    void deal(std::vector<Run*> runs, double duty);

    Context& context_;
    Vigils& vigils_;
    std::map<TaskId, double> owed_;  // in beats
    MonoTime next_beat_;
};

}  // namespace holdfast
