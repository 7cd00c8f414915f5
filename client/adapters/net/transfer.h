// One attempt to move one file.
#pragma once

#include <memory>

#include "api/os/directory.h"
#include "client/adapters/net/http.h"
#include "client/core/ports/servers.h"

namespace holdfast {

class Worker;

struct OpenFile {
    Fd fd;
    std::int64_t bytes = 0;
};

// A file in a project's directory. Applications can write there too, so no symlink in it is ever followed.
class ProjectFiles {
public:
    ProjectFiles(const Path& data_directory, const std::string& project, std::string name)
        : directory_(data_directory / "projects" / project), project_(project), name_(std::move(name)) {}

    Status check_names() const;  // If either would lead elsewhere, this fails, and so does all the rest.

    enum class Copy {
        finished,  // NAME
        part,      // .parts/NAME
        unpacked,  // .parts/.parts, which no server's file can be; for one job of the worker at a time
    };

    Result<OpenFile> read(Copy copy) const;
    Result<OpenFile> append(Copy copy) const;  // creates it, in place of anything but a plain file
    void remove(Copy copy) const;
    Status finish(Copy copy) const;  // renames it to NAME, and fsyncs the directory

private:
    Result<DirectoryEntry> find(Copy copy, bool create) const;

    Path directory_;
    std::string project_;
    std::string name_;
};

// Destroying it cancels it, and its own `done` may do so. `done` is never called from the function that starts it.
class Transfer {
public:
    virtual ~Transfer() = default;

    virtual TransferProgress progress() const = 0;
};

std::shared_ptr<Transfer> start_download(Http& http, Worker& worker, const Download& order, const Path& data_directory,
                                         Callback<TransferEnd> done);
std::shared_ptr<Transfer> start_upload(Http& http, Worker& worker, const Upload& order, const Path& data_directory,
                                       Callback<TransferEnd> done);

}  // namespace holdfast
