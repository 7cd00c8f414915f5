// SQLite for the local project. After a statement fails, the rest do nothing until the transaction ends and says why.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "api/base/files.h"

struct sqlite3;
struct sqlite3_stmt;

namespace holdfast::local {

class Row {
public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}

    // Each reads the next column.
    std::int64_t integer();
    double real();
    std::string text();

private:
    sqlite3_stmt* statement_;
    int column_ = 0;
};

class Database {
public:
    using Value = std::variant<std::int64_t, double, std::string_view>;
    enum class Access { read, write };

    static Result<Database> open(const Path& file, Access access);

    void script(const char* statements);
    void run(const char* statement, const std::vector<Value>& values, const std::function<void(Row)>& each = {});
    std::int64_t last_id() const;

    // All of the work is on the disk when this succeeds, and none of it otherwise.
    Status transaction(const std::function<Status()>& work);

private:
    Database(Path file, Access access);
    bool note(int code);

    Path file_;
    Access access_;
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
    Status status_;
};

}  // namespace holdfast::local
