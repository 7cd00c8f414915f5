#include "client/adapters/store/sqlite.h"

#include <sqlite3.h>

namespace holdfast::sql {

namespace {

// Our statements are valid, so a plain error means that a table or a column has gone.
Failure last_error(sqlite3* database) {
    const int code = sqlite3_errcode(database);
    const bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR;
    return fail(damaged ? ErrorKind::damaged : ErrorKind::none, "{}", sqlite3_errmsg(database));
}

}  // namespace

Statement::Statement(sqlite3_stmt* handle) : handle_(handle, sqlite3_finalize) {}

void Statement::bind(int index, std::int64_t value) {
    sqlite3_bind_int64(handle_.get(), index + 1, value);
}

void Statement::bind(int index, double value) {
    sqlite3_bind_double(handle_.get(), index + 1, value);
}

void Statement::bind(int index, std::string_view value) {
    sqlite3_bind_text64(handle_.get(), index + 1, value.empty() ? "" : value.data(), value.size(), SQLITE_TRANSIENT,
                        SQLITE_UTF8);
}

Result<bool> Statement::next_row() {
    const int code = sqlite3_step(handle_.get());
    if (code == SQLITE_ROW) return true;
    Result<bool> result = false;
    if (code != SQLITE_DONE) result = last_error(sqlite3_db_handle(handle_.get()));
    sqlite3_reset(handle_.get());
    return result;
}

Status Statement::run() {
    for (;;) {
        const auto row = next_row();
        if (!row) return fail(row);
        if (!*row) return {};
    }
}

std::vector<std::string> Statement::columns() const {
    std::vector<std::string> names(sqlite3_column_count(handle_.get()));
    for (int index = 0; index < std::ssize(names); ++index) names[index] = sqlite3_column_name(handle_.get(), index);
    return names;
}

bool Statement::is_text(int column) const {
    const int type = sqlite3_column_type(handle_.get(), column);
    return type == SQLITE_TEXT || type == SQLITE_BLOB;
}

std::int64_t Statement::integer(int column) const {
    return sqlite3_column_int64(handle_.get(), column);
}

double Statement::real(int column) const {
    return sqlite3_column_double(handle_.get(), column);
}

std::string_view Statement::text(int column) const {
    const auto* bytes = static_cast<const char*>(sqlite3_column_blob(handle_.get(), column));
    return {bytes ? bytes : "", static_cast<std::size_t>(sqlite3_column_bytes(handle_.get(), column))};
}

Database::Database(sqlite3* handle) : handle_(handle, sqlite3_close_v2) {}

Result<Database> Database::open(const Path& path, IfMissing if_missing) {
    // It holds account keys. SQLite gives the log that it keeps beside a database the same mode.
    // A file that exists is left to SQLite: closing a descriptor of ours would drop this process's locks on it.
    if (if_missing == IfMissing::create) {
        const auto created = open_file(path, Open::read | Open::write | Open::create | Open::exclusive, 0600);
        if (!created && created.error().kind != ErrorKind::exists) return fail(created);
    }
    return open_with(path, SQLITE_OPEN_READWRITE);
}

Result<Database> Database::open_to_read(const Path& path) {
    return open_with(path, SQLITE_OPEN_READONLY);
}

Result<Database> Database::open_with(const Path& path, int flags) {
    // Its count of memory would take a lock for each value. This can only be set before SQLite is first used.
    [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    sqlite3* handle = nullptr;
    const int code = sqlite3_open_v2(to_utf8(path).c_str(), &handle, flags | SQLITE_OPEN_NOMUTEX, nullptr);
    Database database(handle);
    if (code != SQLITE_OK) return fail("{}", sqlite3_errstr(code));
    return database;
}

Status Database::execute(const std::string& statements) {
    if (sqlite3_exec(handle_.get(), statements.c_str(), nullptr, nullptr, nullptr) == SQLITE_OK) return {};
    return last_error(handle_.get());
}

Result<Statement> Database::prepare(const std::string& statement) {
    sqlite3_stmt* prepared = nullptr;
    if (sqlite3_prepare_v2(handle_.get(), statement.c_str(), -1, &prepared, nullptr) == SQLITE_OK)
        return Statement(prepared);
    return last_error(handle_.get());
}

Status Database::query(const std::string& statement, const std::vector<Value>& values,
                       const std::function<void(const Statement&)>& each) {
    auto rows = prepare(statement);
    if (!rows) return fail(rows);
    int index = 0;
    for (const Value& value : values) std::visit([&](auto plain) { rows->bind(index++, plain); }, value);
    Result<bool> found;
    while ((found = rows->next_row()).value_or(false)) each(*rows);
    return found ? Status() : fail(found);
}

void Database::leave_log_at_close() {
    sqlite3_db_config(handle_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
}

Status copy_database(const Path& from, const Path& to) {
    if (const auto made = open_file(to, Open::write | Open::create | Open::exclusive, 0600); !made) return fail(made);
    auto source = Database::open_to_read(from);
    if (!source) return fail(source);
    if (auto set = source->execute("PRAGMA busy_timeout = 2000; PRAGMA cache_size = -256"); !set) return set;
    return source->query("VACUUM INTO ?", {to_utf8(std::filesystem::absolute(to))}, [](const Statement&) {});
}

}  // namespace holdfast::sql
