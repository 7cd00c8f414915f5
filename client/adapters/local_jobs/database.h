// SQLite for the local project. After a statement fails, the rest do nothing until the transaction ends and says why.
#pragma once

#include "client/adapters/store/sqlite.h"

namespace holdfast::local {

class Row {
public:
    explicit Row(const sql::Statement& statement) : statement_(statement) {}

    // Each reads the next column.
    std::int64_t integer() { return statement_.integer(column_++); }
    double real() { return statement_.real(column_++); }
    std::string text() { return std::string(statement_.text(column_++)); }

private:
    const sql::Statement& statement_;
    int column_ = 0;
};

class Database {
public:
    using Value = sql::Value;
    enum class Access { read, write };

    static Result<Database> open(const Path& file, Access access);

    void script(const char* statements);
    void run(const char* statement, const std::vector<Value>& values, const std::function<void(Row)>& each = {});
    std::int64_t last_id();

    // All of the work is on the disk when this succeeds, and none of it otherwise.
    Status transaction(const std::function<Status()>& work);

private:
    Database(Path file, Access access, sql::Database database)
        : file_(std::move(file)), access_(access), database_(std::move(database)) {}
    void note(const Error& error);

    Path file_;
    Access access_;
    sql::Database database_;
    Status status_;
};

}  // namespace holdfast::local
