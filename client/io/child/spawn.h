// Starts a program with exactly the surroundings that were chosen for it. Safe in a process that has threads.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/os/files.h"

namespace holdfast {

using EnvironmentChanges = std::map<std::string, std::optional<std::string>>;  // no value: remove the variable

enum class Kinship {
    // A process group of its own, default signals, and only the chosen descriptors; 0 to 2 are otherwise /dev/null.
    apart,
    // Stands in for us: it keeps our process group, ignored signals and inheritable descriptors.
    stand_in,
};

struct Spawn {
    Path program;                        // not looked up in PATH
    std::vector<std::string> arguments;  // after the program's name
    EnvironmentChanges environment;      // to our own
    Path directory;                      // empty: our own
    std::map<int, int> descriptors;      // the child's number, and ours
    Kinship kinship = Kinship::apart;
};

// Returns the child's pid once it runs the program. The caller must reap it; Child does that.
Result<int> spawn(const Spawn& plan);

struct Pipe {
    Fd read;
    Fd write;
};

// Both ends close on exec. Reading never blocks; writing does.
Result<Pipe> make_pipe();

// "exited with status 3", "was killed by signal 11 (SIGSEGV)".
std::string describe_wait_status(int wait_status);

}  // namespace holdfast
