// Reads what has happened from the database of a client that is not running, and changes nothing.
#pragma once

#include <map>
#include <vector>

#include "api/os/files.h"
#include "client/core/model/event_log.h"
#include "client/core/model/task_history.h"

namespace holdfast {

struct StoredHistory {
    std::vector<Incident> incidents;  // newest first, with one for the client itself if it did not exit cleanly
    std::vector<EndedTask> ended;     // newest first
    std::map<DeviceId, std::string> labels;
};

Result<StoredHistory> read_history(const Path& data_directory, const IncidentFilter& incidents = {},
                                   const EndedFilter& ended = {});

}  // namespace holdfast
