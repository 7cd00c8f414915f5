// The table of tasks that have ended, which keeps only the latest.
#pragma once

#include "client/adapters/store/table.h"
#include "client/core/model/task_history.h"

namespace holdfast {

class EndedTasks {
public:
    static Result<EndedTasks> open(sql::Database& database);

    Status add(const std::vector<EndedTask>& tasks, Now now);
    Result<EndedPage> find(const EndedFilter& filter);

private:
    EndedTasks(sql::Database& database, Table writer, Table reader, sql::Statement trim)
        : database_(&database), writer_(std::move(writer)), reader_(std::move(reader)), trim_(std::move(trim)) {}

    sql::Database* database_;
    Table writer_;  // without the identifier, which SQLite gives
    Table reader_;
    sql::Statement trim_;  // takes a fate
};

}  // namespace holdfast
