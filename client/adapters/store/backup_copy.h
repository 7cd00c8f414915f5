// Keeps a verified backup of the database. Copies are made on a thread of their own.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "api/os/files.h"

namespace holdfast {

Path backup_copy_of(const Path& database);

// Destroying it brings the copy up to date.
class BackupCopy {
public:
    explicit BackupCopy(Path database);

    // The larger the database, the longer a change waits for its copy, which bounds the rate of writes to the disk.
    void changed();

private:
    void run(const std::stop_token& stop);

    const Path database_;
    std::mutex mutex_;
    std::condition_variable_any wake_;
    bool stale_ = false;
    std::jthread thread_;  // last, so that it ends before the rest goes
};

}  // namespace holdfast
