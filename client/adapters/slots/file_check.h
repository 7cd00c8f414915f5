// Checks that a task's programs and inputs are still what the project sent.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "api/os/files.h"
#include "client/core/ports/slots.h"

namespace holdfast {

// Safe to use from several threads.
class FileCheck {
public:
    explicit FileCheck(Path data_directory) : data_(std::move(data_directory)) {}

    // Before a start. Reads a program through once, and again only when it looks different.
    std::vector<std::string> changed_programs(const SlotPlan& plan);

    // After a failure, as Slots::verify. Reads all, since bit rot changes no date.
    Result<std::vector<std::string>> damaged_files(const SlotPlan& plan);

private:
    Path data_;
    std::mutex mutex_;
    std::map<Path, std::string> checked_;  // the inode, size, date and digest that each had then
};

// Fails if the disk, a quota or the file system's state keeps a small file out of the slot or the project's directory.
Status try_writing(const Path& data_directory, const SlotPlan& plan, const Fd& slot);

}  // namespace holdfast
