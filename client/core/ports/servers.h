// What the engine needs of projects' servers. Each call is one attempt; retrying is the engine's business.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/core/model/scheduler_messages.h"
#include "client/core/ports/callback.h"

namespace holdfast {

struct Download {
    FileId id{};
    std::string project_directory;  // its name under projects/
    FileSpec spec;
    std::string url;
    std::optional<std::string> signed_by;  // a key: the file must bear its signature
};

struct Upload {
    FileId id{};
    std::string project_directory;
    FileSpec spec;
    std::string url;
    bool from_start = false;  // what the server holds may be of an earlier run
    int failures = 0;         // of the attempts before this one
};

struct TransferEnd {
    enum class How {
        done,
        transient,      // the network, a 5xx status, or our own disk
        refused,        // a 4xx status for a download; a permanent error for an upload
        damaged,        // the wrong size or MD5
        bad_signature,  // wrong or missing
        foreign,        // not the project's answer, by its looks: a sign-in page, or a proxy's refusal
        lost,           // the file to upload is gone, or is not as the task left it
    };

    How how = How::transient;
    std::string message;
    double bytes = 0;  // when done: the size of the file
    std::string md5;   // when a download is done
    // Of this attempt, on the network only.
    double moved_bytes = 0;
    Seconds elapsed{};
};

struct TransferProgress {
    double bytes = 0;  // of the whole file, with what earlier attempts moved
    double bytes_per_second = 0;
    // Of this attempt.
    double offset = 0;
    Seconds elapsed{};
    std::string url;
};

class Servers {
public:
    virtual ~Servers() = default;

    virtual void configure(const Settings& settings) = 0;

    // The schedulers that the master page names: at least one.
    virtual void fetch_master(const std::string& url, Callback<Result<std::vector<std::string>>> done) = 0;

    // A garbled or cut-off reply is an error.
    virtual void contact(const std::string& url, const SchedulerRequest& request,
                         Callback<Result<SchedulerReply>> done) = 0;

    // The file appears under its name only once it is checked, fsynced and, if it should be, executable.
    // A part is resumed and a damaged copy dropped. A valid copy that is already in place is accepted with no request.
    virtual void download(const Download& order, Callback<TransferEnd> done) = 0;
    virtual void upload(const Upload& order, Callback<TransferEnd> done) = 0;

    virtual void cancel(FileId transfer) = 0;  // its `done` is not called
    virtual std::optional<TransferProgress> progress(FileId transfer) const = 0;
    // Until when the answer from that address asked, by Retry-After, to be left alone.
    virtual MonoTime not_before(const std::string& /*url*/) const { return {}; }
};

}  // namespace holdfast
