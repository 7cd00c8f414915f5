// The real local project beside a toy application, and a client played by hand through the client's own wire code.
#pragma once

#include <optional>

#include "client/core/model/scheduler_messages.h"
#include "client/io/http/client.h"
#include "tests/support/child.h"
#include "tests/support/places.h"

namespace holdfast::test {

// `holdfast-toy WORD OUT` has one unit for each part. Each reads the word, and OUT is their outputs in order.
extern const char* const toy_application;

class ToySite {
public:
    ToySite();

    void start();
    void kill();

    std::int64_t submit(const std::vector<std::string>& arguments, int parts);  // returns once it is split
    http::Json job(std::int64_t id) const;
    http::Json await(std::int64_t id, const std::string& state) const;

    SchedulerReply contact();  // sends `request`, and updates it as a client would
    http::Answer post(const std::string& address, const std::string& body) const;
    http::Answer get(const std::string& address, const std::string& range = "") const;

    const FileSpec& file(const std::string& name) const { return files.at(name); }
    FileSpec output_of(const OfferedTask& task, const std::string& bytes) const;
    void upload(const FileSpec& output, const std::string& bytes) const;
    void report(const OfferedTask& task, const Outcome& outcome, const std::vector<FileSpec>& uploaded = {});
    void complete(const OfferedTask& task, const std::string& bytes);

    TempDir temp;
    Path directory = temp / "project";
    http::JsonPeer owner{.socket = directory / "project.sock", .prefix = "/"};
    std::optional<Child> process;
    std::string url;
    std::vector<std::string> environment;  // of the jobs to come
    SchedulerRequest request;
    std::map<std::string, FileSpec> files;
};

}  // namespace holdfast::test
