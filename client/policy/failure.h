// What the end of a run means, and what to do about a bad one.
#pragma once

#include <string>

#include "client/model/card.h"
#include "client/model/process_end.h"
#include "client/model/task.h"
#include "client/policy/hints.h"

namespace holdfast {

// What the client did to bring the end about.
enum class Asked { nothing, to_stop, killed_for_stall };

struct Ending {
    enum class Kind {
        success,
        stopped,     // by us, or with us: no one's fault
        card_busy,   // it never ran
        early_exit,  // a temporary exit, a kill from outside, or an exit with no finish file
        error,
        stall,
        not_started,
    };

    Kind kind = Kind::stopped;
    std::string what;         // "exited with status 1"
    int exit_status = 0;      // to report, should it come to that
    bool deliberate = false;  // it called boinc_finish with an error
    Seconds delay{};          // that it asked for
    TextHint hint;
};

Ending read_ending(const ProcessEnd& end, Asked asked, bool on_cards);

// What else is known of a run that ended badly.
struct Circumstances {
    std::optional<ProbeResult> probe;  // the worst of its cards'; none for a CPU task
    std::string xid;                   // that one of its cards raised during the run
    bool slept = false;                // the computer, during the run
    bool checkpointed = false;         // in this run
    int sharers = 0;                   // the most other processes of ours that were on its card
    DeviceId card;
    WallTime now;
};

struct Verdict {
    enum class Action {
        restart,
        await_card,
        bar_card,
        share_less,
        report,
    };

    Action action = Action::restart;
    Seconds delay{};
    int exit_status = 0;  // for a report
    std::string cause;
    std::string response;
    Attempts attempts;  // the task's from now on
};

// For an early exit, an error, a stall or a failure to start.
Verdict judge(const Ending& ending, const Circumstances& circumstances, Attempts attempts);

void note_checkpoint(Attempts& attempts);

// How long a version is kept off a card after so many tasks in a row were reported as failed there.
Seconds hold_after(int failures_in_a_row);

}  // namespace holdfast
