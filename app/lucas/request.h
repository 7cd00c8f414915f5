// Carries out a command line: finds its tests, runs, splits or joins them, and puts the results where they belong.
#pragma once

#include <vector>

#include "api/runtime/options.h"
#include "app/lucas/job.h"

namespace holdfast::lucas {

struct Request {
    std::vector<std::string> exponents;
    Path worktodo;
    bool prp = false;
    std::optional<std::uint64_t> iterations;
    std::string length;
    std::string assignment;

    bool json = false;
    Path results;  // is appended to
    Path output;   // is replaced

    std::optional<Path> split;
    std::optional<Path> join;
    std::vector<Path> compared;  // none, or two directories
    runtime::Options options;
};

// Returns the exit status.
int run_request(Request request);

}  // namespace holdfast::lucas
