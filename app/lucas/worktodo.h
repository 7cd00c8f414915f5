// Reads the lists of assignments that GIMPS users keep.
#pragma once

#include <vector>

#include "app/lucas/job.h"

namespace holdfast::lucas {

// Each message begins with its line's number.
struct Worktodo {
    std::vector<Job> jobs;
    std::vector<std::string> notes;   // about work for other programs
    std::vector<std::string> errors;  // about lines that cannot be run
};

Worktodo read_worktodo(std::string_view bytes, std::optional<std::uint64_t> most_iterations);

}  // namespace holdfast::lucas
