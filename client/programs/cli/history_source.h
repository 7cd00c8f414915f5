// Where the log and the history come from: a running client, or the files of one that has stopped.
#pragma once

#include <memory>

#include "client/core/model/event_log.h"
#include "client/programs/shared/names.h"

namespace holdfast::cli {

// The answers are the API's.
class HistorySource {
public:
    virtual ~HistorySource() = default;

    virtual Result<Json> messages(int most) const = 0;
    virtual Result<Json> incidents(const IncidentFilter& filter) const = 0;
    virtual Result<Json> ended_tasks(bool only_failed, const std::string& search, int most) const = 0;
    virtual Result<Json> ended_task(std::int64_t id) const = 0;
    virtual Result<std::vector<Named>> cards_and_tasks(std::string_view name) const = 0;  // that it could mean
};

// With no client running and no --dir, that of the user's and the system's which ran last.
Result<std::unique_ptr<HistorySource>> find_history(const Invocation& invocation);

}  // namespace holdfast::cli
