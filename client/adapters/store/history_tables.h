// The tables of incidents and of tasks that have ended, which keep only the latest.
#pragma once

#include "client/adapters/store/table.h"
#include "client/core/model/task_history.h"

namespace holdfast {

class HistoryTables {
public:
    explicit HistoryTables(sql::Database& database);

    Status prepare();  // before adding
    Status add(const std::vector<Incident>& incidents, Now now);
    Status add(const std::vector<EndedTask>& tasks, Now now);

    Status find(const IncidentFilter& filter, std::vector<Incident>& found) const;  // appends, the newest first
    Result<EndedPage> find(const EndedFilter& filter) const;

private:
    sql::Database& database_;
    Table incidents_;
    Table ended_;  // without the identifier, which SQLite gives
};

}  // namespace holdfast
