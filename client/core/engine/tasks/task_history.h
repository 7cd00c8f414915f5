// What the engine writes down for people to look back on: tasks that have ended, and each card's spells of work.
#pragma once

#include <deque>
#include <map>

#include "client/core/engine/context.h"

namespace holdfast {

// For a task that has its outcome. A later entry for the same task replaces an earlier one.
void record_end(Context& context, TaskId id);

class TaskHistory {
public:
    explicit TaskHistory(const Context& context) : context_(context) {}

    void step();  // opens and closes spells to match what runs now
    std::vector<BusyPeriod> spells() const;

private:
    const Context& context_;
    std::multimap<TaskId, BusyPeriod> open_;
    std::deque<BusyPeriod> closed_;
};

}  // namespace holdfast
