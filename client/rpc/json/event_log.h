// The client's messages on the disk, one record of the API a line, so that they outlast a restart or a crash.
#pragma once

#include <vector>

#include "api/os/files.h"
#include "client/core/model/event_log.h"

namespace holdfast {

inline constexpr const char* event_log_name = "event_log.jsonl";

class EventLog {
public:
    explicit EventLog(const Path& directory) : path_(directory / event_log_name) {}

    // A full file takes the place of the one before it. A message that cannot be written is left out.
    void append(const Message& message);

private:
    Path path_;
    Fd file_;
    std::size_t bytes_ = 0;
};

// The latest 1,000, oldest first, numbered up to 0 so that they come before those of a new run.
Result<std::vector<Message>> read_event_log(const Path& directory);

}  // namespace holdfast
