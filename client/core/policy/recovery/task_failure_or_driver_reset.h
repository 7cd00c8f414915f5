// What the end of a run means, and what to do about a bad one. A task is reported as failed only on evidence that it
// is itself at fault: after a driver reset, or trouble with the disk or our own files, it waits and then resumes.
// engine/tasks/exit_handler.h acts on the verdict, and engine/devices/device_health.h tests the card until it works.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/core/model/card.h"
#include "client/core/model/device.h"
#include "client/core/model/process_exit.h"
#include "client/core/model/reason.h"
#include "client/core/model/task.h"
#include "client/core/policy/recovery/error_patterns.h"
#include "client/core/policy/recovery/suspect_task_trials.h"

namespace holdfast {

struct Ending {
    enum class Kind {
        success,
        stopped,     // by us, or with us: no one's fault
        card_busy,   // it never ran
        cut_short,   // killed from outside after its finish file, perhaps before its outputs were whole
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
    ErrorKind start_error = ErrorKind::none;  // why it could not be started
    bool crashed = false;                     // by a signal of its own
    std::string denial;                       // a sign that the sandbox was in its way
    bool lacks_library = false;               // the dynamic loader said so
};

// How the task was being run.
struct RunKind {
    bool on_cards = false;
    bool plain_program = false;  // as in TaskSpec
    bool was_cut_short = false;  // as in Attempts
};

Ending read_ending(const ProcessEnd& end, StopCause stop_cause, RunKind kind);

// What else is known of a run that did not end well, or cannot be trusted.
struct FailureFacts {
    std::optional<ProbeResult> probe;  // the worst of its cards'; none for a CPU task
    std::string xid;                   // that one of its cards raised during the run
    bool slept = false;                // the computer, during the run
    bool checkpointed = false;         // in this run
    int sharers = 0;                   // the most other processes of ours that were on its card
    DeviceId card;
    WallTime now;

    Seconds ran{};                  // since it started, or last advanced
    bool driver_unsettled = false;  // a card of this kind had an outage during the run, or just before
    TrialRecord trial;
    bool adopted = false;          // it ended under an earlier client, so what the host was doing is not known
    bool other_numbering = false;  // there is another way to number its cards that is worth a try

    bool plain_program = false;
    bool own_program = false;      // from app_info.xml
    bool has_succeeded = false;    // its version, on this host
    bool sandbox_changed = false;  // the project's sandbox settings, since the run began

    std::string disk_trouble;          // why it could not write, at some time in the run
    bool checkpoint_doubtful = false;  // it checkpointed at such a time
    std::vector<std::string> damaged_files;
    bool new_error = false;  // its last failed run had another exit status
};

struct Verdict {
    enum class Action {
        restart,
        start_over,  // from the beginning, in an empty slot
        await_card,
        pause_starts,  // the next task would meet the same
        hold_for_sandbox,
        fetch_again,  // the damaged files
        bar_card,
        share_less,
        report,
    };

    Action action = Action::restart;
    Seconds delay{};
    int exit_status = 0;  // for a report
    std::string cause;
    std::string response;
    Attempts attempts;    // the task's from now on
    bool blames = false;  // it counts against the task or its version, so their files are to be checked first
};

// Whether the verdict depends on a test of the task's cards.
bool needs_probe(const Ending& ending, const FailureFacts& facts);

// An application that sets CUDA_VISIBLE_DEVICES from --device may die at once on another card than it was given.
bool may_have_taken_wrong_card(const Ending& ending, const FailureFacts& facts);

// For all but a success, a stop and a busy card; and for those too, after trouble with the disk.
Verdict judge(const Ending& ending, const FailureFacts& facts, Attempts attempts);

// For a slot that could not be set up. `error` is none if files were missing.
Verdict judge_setup(const std::string& cause, ErrorKind error, bool needs_user, Attempts attempts);

// Whether a run that finished with a missing or oversized output is run again: its files were damaged, or it
// ended under an earlier client and anything may have happened to its outputs since.
bool should_start_over(bool files_damaged, bool adopted, const Attempts& attempts);

// Whether a failure may be the driver's though the card passes its test.
bool is_driver_unsettled(std::optional<MonoTime> last_outage, MonoTime run_began);

// Whether a slot that cannot be written casts doubt on the outputs of a run that ended so long before.
bool may_have_cut_outputs(Seconds since_end, bool adopted);

// Whether a task that succeeded is computed again, since outputs were lost before their upload and nothing else failed.
bool should_recompute(const std::vector<FileFault>& upload_faults, const Attempts& attempts);

// An application may not notice that a write has failed, so on a full disk what it has done since its checkpoint is
// given up. One that has been paused for a moment has not been writing.
bool may_have_lost_writes(const ActiveTask& run, DiskState disk, MonoTime now);

// What to tell the volunteer when starts are paused for this error.
Why why_starts_fail(ErrorKind error);

// `fraction_grew` since the last checkpoint. Returns whether it has advanced: some checkpoint again at the same point.
bool note_checkpoint(Attempts& attempts, bool fraction_grew, Seconds ran);

// Counts a task that failed on the card, and returns for how long its version is newly held off it, if at all.
// Runs that began before the last hold ended belong to the event that caused it.
Seconds note_failure(Pairing& pairing, int& holds_in_a_row, MonoTime run_began, MonoTime now);

}  // namespace holdfast
