// The demo: a job through the real client and project, a killed task, and a checked result.
#pragma once

#include <set>

#include "client/programs/shared/local_services.h"

namespace holdfast::demo {

struct Options {
    std::string backend;     // empty: the best that each device has
    std::size_t points = 0;  // 0: by the speed of the devices
};

Status run(const Options& options);

// Sleeps. Fails if the user has interrupted the demo since the ScratchClient was made.
Status sleep_unless_stopped(Seconds duration);

// A temporary directory with the demo's own client and project.
// Once it exists, Ctrl-C only makes that sleep fail, so that the demo always gets to clean up.
class ScratchClient {
public:
    ScratchClient();
    ScratchClient(const ScratchClient&) = delete;
    ScratchClient& operator=(const ScratchClient&) = delete;
    ~ScratchClient() { (void)clear(); }

    Status create();
    Status clear();  // stops what runs there, and deletes it all

    Path file(const char* name) const { return root_ / name; }
    Path data_directory() const { return root_ / "data"; }

private:
    Path root_;
};

struct Recovery {
    std::string task;
    double resumed_percent = 0;    // as the application said
    Seconds delay{};               // from the kill until it computed again
    std::set<std::string> places;  // where the job's tasks ran
};

// Follows the job to its end, and on the way kills one of its tasks.
// Fails unless a task checkpointed, was killed and resumed from there, the history says so, and the job ended well.
Result<Recovery> kill_and_resume(const cli::Local& local, std::int64_t job);

// The other two applications, each on a small job whose answer is known.
// Each gives a line for the summary.
Result<std::string> test_a_prime(const ScratchClient& scratch, const cli::Local& local, const std::string& backend);
Result<std::string> denoise_a_picture(const ScratchClient& scratch, const cli::Local& local,
                                      const std::string& backend);

}  // namespace holdfast::demo
