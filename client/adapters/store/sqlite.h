// Owners for SQLite's handles. ErrorKind::damaged tells what is wrong with the file itself from a full disk, a lock or
// a missing permission.
#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "api/os/files.h"

struct sqlite3;
struct sqlite3_stmt;

namespace holdfast::sql {

class Statement {
public:
    explicit Statement(sqlite3_stmt* handle);

    // Parameters and columns both count from 0. Text is copied.
    void bind(int index, std::int64_t value);
    void bind(int index, double value);
    void bind(int index, std::string_view value);

    Result<bool> next_row();  // after the last row or an error, it is ready to run again
    Status run();

    std::vector<std::string> columns() const;
    bool is_text(int column) const;
    std::int64_t integer(int column) const;
    double real(int column) const;
    std::string_view text(int column) const;

private:
    std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
};

using Value = std::variant<std::int64_t, double, std::string_view>;

enum class IfMissing { create, fail };

class Database {
public:
    static Result<Database> open(const Path& path, IfMissing if_missing = IfMissing::create);
    static Result<Database> open_to_read(const Path& path);

    Status execute(const std::string& statements);
    Result<Statement> prepare(const std::string& statement);

    // Runs one statement with `values` as its parameters, and calls `each` for every row.
    Status query(const std::string& statement, const std::vector<Value>& values,
                 const std::function<void(const Statement&)>& each);

    void leave_log_at_close();

private:
    explicit Database(sqlite3* handle);
    static Result<Database> open_with(const Path& path, int flags);

    std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

// Into a new file, for the owner alone.
Status copy_database(const Path& from, const Path& to);

}  // namespace holdfast::sql
