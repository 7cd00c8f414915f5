// The sandbox of a task, or of a probe that tries a task's view. docs/security.md describes it.
#pragma once

#include <vector>

#include "api/base/files.h"

namespace holdfast {

// What differs from task to task. Every sandbox also has the system's programs, libraries, cards and shared temporary
// directories, and the drivers that the environment names; but none of that ever includes what is hidden, or a home.
struct Sandbox {
    std::vector<Path> readable;  // granted as they are, but never through a link that a task could have made
    std::vector<Path> writable;  // likewise
    std::vector<Path> hidden;
    Path home;       // becomes HOME, and is made if need be; it must lie in a writable path
    Path temporary;  // likewise, TMPDIR

    bool operator==(const Sandbox&) const = default;
};

// For a process with one thread, once it has its environment. On an old kernel it applies what there is.
Status enter_sandbox(const Sandbox& sandbox);

// The device files of all cards, in the order of their names. `root` holds dev/.
std::vector<Path> card_nodes(const Path& root);

// Whether the path is that directory or lies in it. Both must be free of links and dots.
bool lies_within(const Path& path, const Path& directory);

}  // namespace holdfast
