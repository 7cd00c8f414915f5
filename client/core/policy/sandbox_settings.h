// What the user has chosen for one project's sandbox.
#pragma once

#include <string>
#include <vector>

#include "client/core/model/settings.h"

namespace holdfast {

struct Project;

struct SandboxChoice {
    bool on = true;
    std::vector<std::string> readable;
    std::vector<std::string> writable;
    std::vector<std::string> variables;

    bool operator==(const SandboxChoice&) const = default;
};

// The lists of all that applies to the project add up, and the last switch counts.
SandboxChoice sandbox_choice(const OwnOptions& options, const Project& project);  // by its former addresses too

}  // namespace holdfast
