// The state that the stock client keeps outside its state file: in slots, in projects' directories and in small files.
#pragma once

#include <vector>

#include "api/os/files.h"
#include "client/adapters/boinc_import/merge.h"

namespace holdfast {

using FindCards = std::function<std::vector<Card>()>;

// Adds it to what has been imported. A task whose slot has been emptied, or given to another, starts again; gives
// the names of those. Cards are looked for only if a task has a checkpoint that was made on one.
std::vector<std::string> read_side_files(const Path& directory, Merged& merged, const FindCards& find_cards);

// After an import, removes the trickle files and moves unfinished downloads to where we continue them.
void collect_side_files(const Path& directory, const State& state);

Status write_side_files(const Path& directory, const State& state);

// We keep the host's venue in global_prefs.xml. The stock client sends that file to schedulers, which refuse it so.
std::string venue_in_preferences(const Path& directory);
Status set_venue_in_preferences(const Path& directory, const std::string& venue);

}  // namespace holdfast
