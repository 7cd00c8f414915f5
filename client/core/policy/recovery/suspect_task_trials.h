// Tells a task that causes driver resets from one that only happens to be running during them.
//
// A task is the cause only if outages follow it and stop without it. After three in which it did not advance it is a
// suspect: before each further start, the driver is watched for some time without it. An outage in that time clears
// it. If there is none, and one then follows its start, the suspicion grows by how unlikely that was as a coincidence.
#pragma once

#include <optional>

#include "client/core/model/reason.h"
#include "client/core/policy/snapshot.h"

namespace holdfast {

bool is_suspect(const Attempts& attempts);
bool is_culprit(const Attempts& attempts);

// Whether a run that lasted so long from its checkpoint ended where the last one did.
bool is_same_place(const Attempts& attempts, Seconds ran);

// How long the driver is watched without the suspect, and how long it then has the trial to itself.
Seconds quiet_time(const Attempts& attempts);
Seconds trial_time(const Attempts& attempts);

// What came before a run.
struct TrialRecord {
    Seconds quiet{};     // the driver worked for so long without it
    bool alone = false;  // no other suspect has been started since
};

void note_outage(Attempts& attempts, Seconds ran, const TrialRecord& trial);
void clear_suspicion(Attempts& attempts);

// Other suspects wait for their own trials. So do new tasks of their versions, which may well do the same.
std::optional<Reason> kept_out_by_trial(const Snapshot& snapshot, const Task& task);

}  // namespace holdfast
