// Work on directories that an application has had its hands on. No link in them is ever followed.
#pragma once

#include <string>
#include <vector>

#include "api/os/files.h"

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

Result<Fd> open_directory(const Path& path);
Result<std::vector<std::string>> names_in(const Fd& directory);

// First makes it a directory that we can use, whatever has become of it.
Result<Fd> open_own_slot(const Path& path);

// An empty one that is not the same directory as before. A sandbox's rights go with the directory, and so a process
// that has outlived its task has none in the new one.
Result<Fd> open_new_slot(const Path& path);

// As open_own_slot, except that it may be a link: no sandboxed task can make that one.
Result<Fd> open_own_project(const Path& path);

// A name, and the open directory in which it lies.
struct Place {
    Fd directory;
    std::string name;
};

enum class Parents { existing, create };

// `relative` may have several parts. It is refused if it could lead out of the root.
Result<Place> find_place(const Fd& root, const std::string& relative, Parents parents);

// Whatever it is, with all that is in it. It is no error if there is nothing.
Status remove_entry(const Fd& directory, const std::string& name);
Status empty_directory(const Fd& directory);

// For the loop's thread, which a large tree must not hold up: a directory is only renamed, and goes with the slot.
Status free_name(const Fd& directory, const std::string& name);

double bytes_under(const Fd& directory);

// Whether the file has names besides those under these directories.
bool is_named_elsewhere(const Fd& file, const Fd& slot, const Fd& project);

// The copy is flushed to the disk before it takes its name.
Status copy_to(const Fd& source, const Place& target, unsigned mode);

}  // namespace holdfast
