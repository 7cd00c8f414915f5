// What runs where, and why the rest does not.
#pragma once

#include <vector>

#include "client/policy/forecast.h"

namespace holdfast {

struct Plan {
    struct Start {
        TaskId task;
        Usage usage;
        std::vector<Claim> claims;
    };
    struct Hold {
        TaskId task;
        Reason reason;
        bool in_memory;  // pause it; otherwise it must quit
    };

    std::vector<Start> starts;
    std::vector<Hold> holds;
    std::vector<TaskId> resumes;
    std::map<TaskId, Reason> hopeless;  // past their deadline, and no card here will ever suit them

    std::map<TaskId, Reason> waiting;             // tasks that have begun
    std::map<VersionId, Reason> backlog_waiting;  // all the others
    std::map<DeviceId, Reason> idle;              // for every card, why nothing more starts on it
    Agenda review;
};

// A running task is never stopped for another's sake. Cards are filled first, whatever the CPUs are doing.
Plan make_plan(const Snapshot& snapshot, const Forecast& forecast);

// The tasks that would start if those on the cards ended now, whose slots are worth preparing.
std::vector<TaskId> next_on_cards(const Snapshot& snapshot, const Forecast& forecast);

}  // namespace holdfast
