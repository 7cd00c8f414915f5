// A temporary directory with the demo's own client and project.
#pragma once

#include "api/base/time.h"
#include "api/os/files.h"

namespace holdfast::demo {

// Sleeps. Fails if the user has interrupted the demo since the ScratchClient was made.
Status sleep_unless_stopped(Seconds duration);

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

}  // namespace holdfast::demo
