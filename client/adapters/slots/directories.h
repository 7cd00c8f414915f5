// Opens slots and project directories, whatever an application has done to them.
#pragma once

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

// Creates it if need be, in place of any file or symlink, and restores its permissions.
Result<Fd> open_slot(const Path& path);

// Removes the directory and makes a new one. Landlock rules attach to the inode, so a process that has outlived its
// task has no access to the new slot.
Result<Fd> open_new_slot(const Path& path);

// As open_slot, except that it may be a symlink, which only the user can have made.
Result<Fd> open_project(const Path& path);

// As find_entry, for a name that a project chose.
Result<DirectoryEntry> find_checked_entry(const Fd& root, const std::string& relative, Parents parents);

}  // namespace holdfast
