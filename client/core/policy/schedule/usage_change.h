// What a change of gpu_usage or another setting means for the tasks that are running.
#pragma once

#include <vector>

#include "client/core/policy/snapshot.h"

namespace holdfast {

struct UsageChange {
    struct Change {
        TaskId task;
        Usage usage;
        std::vector<Claim> claims;
    };

    std::vector<Change> changes;  // in place, with no restart
    std::vector<TaskId> stops;    // they no longer fit; those that have run longest stay
    bool unfinished = false;      // some task has yet to get its new share
};

UsageChange usage_changes(const Snapshot& snapshot);

// The elapsed time after which it is given up. It never shrinks, and grows where the volunteer gives the task a slower
// card or less of a card or the CPUs than its project expects. A task that is not CPU-intensive has none.
Seconds time_limit_of_run(const Snapshot& snapshot, const ActiveTask& run);

}  // namespace holdfast
