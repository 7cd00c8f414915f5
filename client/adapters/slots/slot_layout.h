// Puts a task's files, or BOINC's <soft_link> files for them, into its slot, and takes out what it has produced.
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "api/os/files.h"
#include "client/core/ports/slots.h"

namespace holdfast {

// Where an input or output lies in the slot, and whether it is copied, not linked.
std::string name_in_slot(const SlotPlan& plan, const SlotFile& file);
bool is_copied(const SlotPlan& plan, const SlotFile& file);

// Where the application writes its outputs, relative to the slot.
std::vector<Path> output_places(const SlotPlan& plan);

Prepared prepare_slot(const Path& data_directory, const SlotPlan& plan, bool fresh);

// Removes a file of a project, and any unfinished part of it.
Status remove_project_file(const Fd& project, const std::string& name);

Result<Collected> collect_slot(const Path& data_directory, const SlotPlan& plan, CollectOptions options);

std::string slot_stderr(const Path& data_directory, int slot);  // its tail

// The slot, and the outputs that lie in the project's directory.
double task_bytes(const Path& data_directory, const SlotPlan& plan);

// Checks that a task's programs and inputs are still what the project sent. Safe to use from several threads.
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
