// One run of the program under the supervisor, watched until its output has been passed on.
#pragma once

#include "client/programs/run/card_finder.h"

namespace holdfast::run {

struct Attempt {
    RunOutcome outcome;  // the supervisor's
    bool stalled = false;
    bool card_died = false;  // and we ended the program
    std::string output_tail;
    std::optional<Error> output_loss;
};

struct CardAlarm {
    bool raised = false;  // the driver says that a card in use may be dead
    std::function<bool()> confirm;
};

// `inputs` are descriptors for the program: its numbers, and ours.
Result<Attempt> make_attempt(Foreground& foreground, const RunRequest& request, const AssignedCards& assigned,
                             const std::map<int, int>& inputs, CardAlarm& alarm);

}  // namespace holdfast::run
