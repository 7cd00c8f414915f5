// From the words after `submit` to a job in the local project.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/cli/local.h"

namespace holdfast::cli {

inline constexpr int most_parts = 4096;

struct Submission {
    std::string application;
    std::vector<std::string> arguments;  // without those that are meant for us
    std::string backend;                 // empty: any
    std::optional<std::string> device;
    bool wait = false;
    bool json = false;
    bool help = false;
    int parts = 0;   // 0: by the number of cards
    Path directory;  // the submitter's
};

Result<Submission> read_submission(const std::vector<std::string>& words);

// Returns the job once the application has checked and split it. Refuses one that no device here could run.
Result<Json> submit_job(const Local& local, const Submission& submission);

// Success for a job that is done; otherwise what went wrong with it.
Status outcome_of(const Json& job);

}  // namespace holdfast::cli
