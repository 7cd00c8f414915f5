#include "client/project/database.h"

#include <sqlite3.h>

namespace holdfast::local {
namespace {

constexpr int busy_limit_ms = 30'000;

int bind(sqlite3_stmt* statement, int place, const Database::Value& value) {
    if (const auto* integer = std::get_if<std::int64_t>(&value)) return sqlite3_bind_int64(statement, place, *integer);
    if (const auto* real = std::get_if<double>(&value)) return sqlite3_bind_double(statement, place, *real);
    const std::string_view text = std::get<std::string_view>(value);
    return sqlite3_bind_text64(statement, place, text.empty() ? "" : text.data(), text.size(), nullptr, SQLITE_UTF8);
}

}  // namespace

std::int64_t Row::integer() {
    return sqlite3_column_int64(statement_, column_++);
}

double Row::real() {
    return sqlite3_column_double(statement_, column_++);
}

std::string Row::text() {
    const int column = column_++;
    const auto* const bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
    return bytes != nullptr ? std::string(bytes, sqlite3_column_bytes(statement_, column)) : std::string();
}

Database::Database(Path file, Access access)
    : file_(std::move(file)), access_(access), handle_(nullptr, sqlite3_close) {}

Result<Database> Database::open(const Path& file, Access access) {
    Database database(file, access);
    sqlite3* handle = nullptr;
    // A reader too may have to recover the write-ahead log that a crash left.
    const int code = sqlite3_open_v2(
        file.c_str(), &handle, SQLITE_OPEN_READWRITE | (access == Access::write ? SQLITE_OPEN_CREATE : 0), nullptr);
    database.handle_.reset(handle);
    if (database.note(code)) sqlite3_busy_timeout(handle, busy_limit_ms);
    if (access == Access::write) database.script("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
    if (!database.status_) return fail(database.status_);
    return database;
}

bool Database::note(int code) {
    if (status_ && code != SQLITE_OK && code != SQLITE_ROW && code != SQLITE_DONE) {
        status_ = fail("cannot use {}: {}", file_.native(), sqlite3_errmsg(handle_.get()));
    }
    return status_.has_value();
}

void Database::script(const char* statements) {
    if (status_) note(sqlite3_exec(handle_.get(), statements, nullptr, nullptr, nullptr));
}

void Database::run(const char* statement, const std::vector<Value>& values, const std::function<void(Row)>& each) {
    sqlite3_stmt* prepared = nullptr;
    if (!status_ || !note(sqlite3_prepare_v2(handle_.get(), statement, -1, &prepared, nullptr))) return;
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(prepared, sqlite3_finalize);
    int place = 0;
    for (const Value& value : values) {
        if (!note(bind(prepared, ++place, value))) return;
    }
    for (int code = sqlite3_step(prepared); note(code) && code == SQLITE_ROW; code = sqlite3_step(prepared)) {
        if (each) each(Row(prepared));
    }
}

std::int64_t Database::last_id() const {
    return sqlite3_last_insert_rowid(handle_.get());
}

Status Database::transaction(const std::function<Status()>& work) {
    script(access_ == Access::write ? "BEGIN IMMEDIATE" : "BEGIN");
    const Status worked = status_ ? work() : status_;
    if (status_) status_ = worked;
    script("COMMIT");
    if (!status_) sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    return std::exchange(status_, Status());
}

}  // namespace holdfast::local
