// Imports and exports BOINC's client_state.xml. Only the client that has the state may contact the projects.
// The caller holds the directory's lock.
#pragma once

#include "client/adapters/boinc_import/side_files.h"

namespace holdfast {

struct ImportNote {
    std::string text;
    Severity severity = Severity::info;
};

using ImportNotes = std::vector<ImportNote>;

// Comes before the database is opened, since that would make one in place of the one that is being moved.
Status check_not_migrating(const Path& directory);

// Imports the stock client's state unless it is our last export, and takes it away. If it cannot be read, nothing is
// changed. Safe to repeat after a crash, as is the next. If it has loaded the store and had nothing to add, it
// leaves that state in `unchanged`.
Result<ImportNotes> import_boinc_state(const Path& directory, Store& store, Now now, const FindCards& find_cards = {},
                                       std::optional<State>* unchanged = nullptr);

// No server may be contacted from then on.
Result<ImportNotes> export_boinc_state(const Path& directory, const State& state, Now now);

// Both in turn, for a directory in which no client is running.
Result<ImportNotes> export_directory(const Path& directory);

std::string count_projects_and_tasks(const State& state);  // "2 projects and 14 tasks"
std::vector<const Task*> unfinished_container_tasks(const State& state);

}  // namespace holdfast
