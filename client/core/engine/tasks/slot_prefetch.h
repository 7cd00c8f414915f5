// Decides when it is worth working out again which tasks the cards will take next.
#pragma once

#include "client/core/policy/schedule/plan.h"

namespace holdfast {

class SlotPrefetch {
public:
    // The tasks whose slots to prepare now; none while the last answer holds.
    std::vector<TaskId> step(const Snapshot& snapshot, const Plan& plan, const Forecast& forecast);

private:
    bool lasts(const Snapshot& snapshot, const Plan& plan, const std::vector<TaskId>& running) const;

    std::vector<TaskId> next_;
    std::vector<TaskId> known_;  // those, and the tasks that were on cards or next for them at the time; sorted
    std::vector<TaskId> signs_;  // all that the answer depended on
};

}  // namespace holdfast
