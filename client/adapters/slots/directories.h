// Opens slots and project directories, whatever an application has done to them.
#pragma once

#include <string>

#include "api/os/directory.h"

namespace holdfast {

// In a project's directory: TMPDIR for its task in that slot.
inline std::string temporary_directory(int slot) {
    return ".tmp/" + std::to_string(slot);
}

inline Path slot_path(const Path& data_directory, int slot) {
    return data_directory / "slots" / std::to_string(slot);
}

inline Path project_path(const Path& data_directory, const std::string& directory) {
    return data_directory / "projects" / directory;
}

// First makes it a directory that we can use, whatever has become of it.
Result<Fd> open_slot(const Path& path);

// An empty one that is not the same directory as before. A sandbox's rights go with the directory, and so a process
// that has outlived its task has none in the new one.
Result<Fd> open_new_slot(const Path& path);

// As open_own_slot, except that it may be a link: no sandboxed task can make that one.
Result<Fd> open_project(const Path& path);

// As find_entry, for a name that a project chose.
Result<DirectoryEntry> find_checked_entry(const Fd& root, const std::string& relative, Parents parents);

}  // namespace holdfast
