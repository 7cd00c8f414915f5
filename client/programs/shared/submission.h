// From the words after `submit` to a job in the local project.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/programs/shared/invocation.h"
#include "client/programs/shared/local_services.h"

namespace holdfast::cli {

inline constexpr int most_parts = 4096;

struct Submission {
    std::string application;  // the name of an installed one, or the absolute path of the user's own program
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;    // none if the application splits and joins the job
    std::vector<std::string> arguments;  // without those that are meant for us
    std::string backend;                 // empty: any
    std::optional<std::string> device;
    bool wait = false;
    bool json = false;
    bool help = false;
    int parts = 0;   // 0: by the number of cards
    Path directory;  // the submitter's
};

Result<Submission> read_submission(const Invocation& invocation);

// Returns the job once the application has checked and split it. Refuses one that no device here could run.
Result<Json> submit_job(const Local& local, const Submission& submission);

// Success for a job that is done; otherwise what went wrong with it.
Status outcome_of(const Json& job);

}  // namespace holdfast::cli
