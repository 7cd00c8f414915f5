// What the engine needs of the data directory: projects/ and slots/.
// Jobs on one slot or one file take effect in the order of the calls.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/core/model/task.h"
#include "client/core/ports/callback.h"

namespace holdfast {

struct SlotFile {
    FileRef ref;
    FileSpec spec;
};

struct SlotPlan {
    int slot = 0;
    std::string project_directory;  // its name under projects/
    std::string file_prefix;
    std::vector<SlotFile> programs;  // all files of the version
    std::vector<SlotFile> inputs;
    std::vector<SlotFile> outputs;
    std::string code_sign_key;  // for a program whose MD5 is not known
};

struct Prepared {
    std::vector<std::string> missing;  // programs and inputs that are absent or changed; nothing was set up
    std::string error;                 // any other failure
    ErrorKind error_kind = ErrorKind::none;
};

struct CollectedFile {
    std::string name;
    double bytes = 0;
    std::string md5;
};

struct Collected {
    std::vector<CollectedFile> outputs;
    std::vector<FileFault> faults;  // output_absent unless optional, and output_too_big
    std::string stderr_text;        // at most 63 KiB
    double disk_bytes = 0;          // of the slot and the outputs
    std::string unwritable;         // why nothing can be written in the slot, so that the outputs may be cut short
};

struct CollectOptions {
    bool outputs = true;  // false for a task that failed
    bool stderr_head = false;
};

struct DiskUse {
    double total_bytes = 0;
    double free_bytes = 0;
};

class Slots {
public:
    virtual ~Slots() = default;

    virtual void add_project(const std::string& directory) = 0;
    virtual void remove_project(const std::string& directory) = 0;
    virtual void remove_file(const std::string& directory, const std::string& name) = 0;  // and any part of it
    virtual void link_file(const std::string& directory, const FileRef& ref) = 0;  // replaces nothing but another link
    virtual void move_project(const std::string& from, const std::string& to, Callback<Status> done) = 0;

    // Makes the link files and copies that the slot lacks. With `fresh`, first empties it and removes old outputs.
    virtual void prepare(const SlotPlan& plan, bool fresh, Callback<Prepared> done) = 0;

    // Moves, checks, compresses, hashes and fsyncs the outputs. Safe to repeat after being killed at any point.
    // An error is our own disk's, and worth another try.
    virtual void collect(const SlotPlan& plan, CollectOptions options, Callback<Result<Collected>> done) = 0;

    // Reads the programs and inputs through, and gives those that are damaged. A damaged copy in the slot is removed.
    // An error if nothing can be written in the slot.
    virtual void verify(const SlotPlan& plan, Callback<Result<std::vector<std::string>>> done) = 0;
    virtual void measure(const SlotPlan& plan, Callback<double> bytes) = 0;  // the slot and the outputs so far
    virtual void clear(int slot) = 0;

    // Adds a line of ours to the stderr that the project will receive, before anything that a later start writes.
    virtual void note(int slot, const std::string& line) = 0;
    virtual std::string stderr_so_far(int slot) const = 0;  // its last 63 KiB

    virtual DiskUse disk() const = 0;
};

}  // namespace holdfast
