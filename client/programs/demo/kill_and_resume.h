// Follows the demo's job to its end, and on the way kills one of its tasks.
#pragma once

#include <set>
#include <string>

#include "client/programs/shared/local_services.h"

namespace holdfast::demo {

struct Recovery {
    std::string task;
    double resumed_percent = 0;    // as the application said
    Seconds delay{};               // from the kill until it computed again
    std::set<std::string> places;  // where the job's tasks ran
};

// Fails unless a task checkpointed, was killed and resumed from there, the history says so, and the job ended well.
Result<Recovery> kill_and_resume(const cli::Local& local, std::int64_t job);

}  // namespace holdfast::demo
