// The sandbox of a task, as its starter describes it. docs/reference/security.md says what it enforces.
#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "api/os/files.h"

namespace holdfast {

// Less than the host offers, so that tests can try what other hosts get.
struct SandboxLimits {
    bool namespaces = true;
    int landlock_abi = std::numeric_limits<int>::max();

    bool operator==(const SandboxLimits&) const = default;
};

// What differs from task to task. Every sandbox also has the system's programs, libraries and cards, and the drivers
// that the environment names; but none of that ever includes what is hidden, or a home.
struct Sandbox {
    Path data;
    Path slot;
    Path project;
    Path home;                   // becomes HOME; it lies in the project's directory
    Path temporary;              // likewise, TMPDIR
    Path program_list;           // a file with the names that the task must not change in the project's directory
    Path mps;                    // the directory of NVIDIA's MPS daemon, if the task may use one
    std::vector<Path> files;     // those that it uses in the project's directory, relative to that
    std::vector<Path> readable;  // granted as they are, but never through a symlink that a task could have made
    std::vector<Path> writable;  // likewise
    std::vector<Path> hidden;
    SandboxLimits limits;

    bool operator==(const Sandbox&) const = default;
};

// A sentence for the user, if this system cannot limit the files that a task opens.
std::optional<std::string> why_no_sandbox();

// The device files of all cards, in the order of their names. `root` holds dev/.
std::vector<Path> card_nodes(const Path& root);

// Whether the path is that directory or lies in it. Both must be free of symlinks and dots.
bool lies_within(const Path& path, const Path& directory);
bool lies_within(const Path& path, const std::vector<Path>& directories);

}  // namespace holdfast
