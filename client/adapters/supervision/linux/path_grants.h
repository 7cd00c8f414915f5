// Which paths a sandbox opens, worked out on the host before anything is confined.
#pragma once

#include <map>
#include <vector>

#include "client/adapters/supervision/linux/landlock.h"
#include "client/adapters/supervision/sandbox.h"

namespace holdfast {

struct Grant {
    Path path;  // free of symlinks
    Right right = Right::read;
};

struct Grants {
    std::vector<Grant> rules;    // for Landlock; they leave out /proc, terminals and the temporary directories
    std::vector<Grant> trees;    // the same before they were cut around what is hidden, less the system's own
    std::map<Path, Path> links;  // followed on the way to them
    std::vector<Path> hidden;
    std::vector<Path> writable;     // what the task changes as it likes, modes and times too
    std::vector<Path> temporaries;  // /tmp and the like, unless the user has granted them
    Path slot;
    Path project;  // only readable by the rules, which cannot make an exception for programs and settings
};

// It reads the task's variables from our own environment. `also_hidden` must be free of symlinks.
Grants find_grants(const Sandbox& sandbox, const std::vector<Path>& also_hidden = {});

Result<Ruleset> make_ruleset(const std::vector<Grant>& rules, int abi);

}  // namespace holdfast
