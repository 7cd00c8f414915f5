// Checks that a task's programs and inputs are still what the project sent.
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "api/os/files.h"
#include "client/core/ports/slots.h"

namespace holdfast {

// Safe to use from several threads.
class FileCheck {
public:
    explicit FileCheck(Path data_directory) : data_(std::move(data_directory)) {}

    // Before a start. Hashes a program once, and again only when its inode, size or mtime changes.
    std::vector<std::string> changed_programs(const SlotPlan& plan);

    // After a failure, as Slots::verify. Hashes every file, since bit rot changes no mtime.
    Result<std::vector<std::string>> damaged_files(const SlotPlan& plan);

private:
    Path data_;
    std::mutex mutex_;
    std::map<Path, std::string> checked_;  // the inode, size, mtime and MD5 that each had then
};

// Fails if a small file cannot be written in the slot or the project's directory, as on a full or read-only disk.
Status try_writing(const Path& data_directory, const SlotPlan& plan, const Fd& slot);

}  // namespace holdfast
