// What runs where, and why the rest does not.
#pragma once

#include <vector>

#include "client/core/policy/deadlines.h"
#include "client/core/policy/runtime_estimate.h"

namespace holdfast {

struct Plan {
    struct Start {
        TaskId task;
        Usage usage;
        std::vector<Claim> claims;
    };
    struct Stop {
        TaskId task;
        Reason reason;
        bool in_memory;  // pause it; otherwise it must quit
    };

    // A task that waits only because others are running.
    struct Contender {
        TaskId task;
        Urgency urgency;
        bool on_cards;
        double cpus;
        bool passed_over;  // it was next for the CPUs, but needs more than are free
    };

    std::vector<Start> starts;
    std::vector<Stop> stops;
    std::vector<TaskId> resumes;
    std::vector<Contender> contenders;

    std::map<TaskId, Reason> waiting;             // tasks that have begun
    std::map<VersionId, Reason> backlog_waiting;  // all the others
    std::map<DeviceId, Reason> idle;              // for every card, why nothing more starts on it
    NextWake review;
};

// Cards are filled first, and tasks on CPUs make room for them. `preempt` adds the other stops.
Plan make_plan(const Snapshot& snapshot, const Forecast& forecast, ProjectPriorities project_priorities);

// The tasks that would start if those on the cards ended now, whose slots are worth preparing.
std::vector<TaskId> next_on_cards(const Snapshot& snapshot, const Forecast& forecast);

// Adds the stops that would let a more deserving task start, having tried them on a copy of the plan.
void preempt(const Snapshot& snapshot, const Forecast& forecast, Plan& plan);

// Whether the run has just checkpointed, and a task of the last plan may be waiting for that.
bool is_checkpoint_awaited(const Snapshot& snapshot, const Plan& plan, const ActiveTask& run);

// What a change of gpu_usage or another setting means for the tasks that are running.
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

}  // namespace holdfast
