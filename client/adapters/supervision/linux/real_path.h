// Resolves a path, and refuses symlinks that a task may have made.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "api/os/files.h"

namespace holdfast {

// The path free of symlinks and dots. Nothing if it is not there, or leads through a symlink that a task could have
// made: one that lies in a directory of `writable`, which must be real paths, or directly in one that is shared as /tmp
// is. Each symlink on the way is added to `followed`, with its text.
std::optional<Path> real_path(const Path& path, const std::vector<Path>& writable,
                              std::map<Path, Path>* followed = nullptr);

// An O_PATH descriptor for such a path. It fails, and sets errno, if a symlink has since taken the place of any part.
Fd open_real_path(const Path& real);

}  // namespace holdfast
