// The steps of the demo.
#pragma once

#include <set>
#include <string>

#include "client/programs/demo/scratch_client.h"
#include "client/programs/shared/local_services.h"

namespace holdfast::demo {

struct Recovery {
    std::string task;
    double resumed_percent = 0;    // as the application said
    Seconds delay{};               // from the kill until it computed again
    std::set<std::string> places;  // where the job's tasks ran
};

// Follows the job to its end, and on the way kills one of its tasks.
// Fails unless a task checkpointed, was killed and resumed from there, the history says so, and the job ended well.
Result<Recovery> kill_and_resume(const cli::Local& local, std::int64_t job);

// How fast one device is, so that the job lasts long enough to be watched.
// In pairs of points a second, from the application run alone on ever larger samples.
Result<double> measure_rate(const ScratchClient& scratch, const std::string& backend);

// The other two applications, each on a small job whose answer is known.
// Each gives a line for the summary.
Result<std::string> test_a_prime(const ScratchClient& scratch, const cli::Local& local, const std::string& backend);
Result<std::string> denoise_a_picture(const ScratchClient& scratch, const cli::Local& local,
                                      const std::string& backend);

}  // namespace holdfast::demo
