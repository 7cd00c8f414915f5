// Learns which versions set CUDA_VISIBLE_DEVICES from --device, and so land on the host's first card whatever their
// mask. Most are caught running there. One that dies there at once is given the host's device numbers on trial.
#pragma once

#include "client/core/policy/snapshot.h"

namespace holdfast {

enum class NumberingTrial { none, on, over };  // of one version

Numbering choose_numbering(const Snapshot& snapshot, const ActiveTask& run, NumberingTrial trial);

// For a run that was seen on its own card, or finished. Returns whether its version needs the host's numbers.
bool proves_host_numbering(const Snapshot& snapshot, const ActiveTask& run, NumberingTrial& trial);

// For a run that failed at once. Returns whether the other numbering is worth a try.
bool should_renumber(const Snapshot& snapshot, const ActiveTask& run, NumberingTrial& trial);

}  // namespace holdfast
