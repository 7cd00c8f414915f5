#include "client/adapters/local_jobs/database.h"

namespace holdfast::local {

Result<Database> Database::open(const Path& file, Access access) {
    auto opened = sql::Database::open(file, access == Access::write ? sql::IfMissing::create : sql::IfMissing::fail);
    if (!opened) return fail("cannot use {}: {}", to_utf8(file), opened.error().message);
    Database database(file, access, std::move(*opened));
    database.script("PRAGMA busy_timeout = 30000");
    if (!database.status_) return fail(database.status_);
    return database;
}

void Database::note(const Error& error) {
    if (status_) status_ = fail("cannot use {}: {}", to_utf8(file_), error.message);
}

void Database::script(const char* statements) {
    if (!status_) return;
    if (const Status done = database_.execute(statements); !done) note(done.error());
}

void Database::run(const char* statement, const std::vector<Value>& values, const std::function<void(Row)>& each) {
    if (!status_) return;
    const Status done = database_.query(statement, values, [&](const sql::Statement& row) {
        if (each && status_) each(Row(row));
    });
    if (!done) note(done.error());
}

std::int64_t Database::last_id() {
    std::int64_t id = 0;
    run("SELECT last_insert_rowid()", {}, [&](Row row) { id = row.integer(); });
    return id;
}

Status Database::transaction(const std::function<Status()>& work) {
    script(access_ == Access::write ? "BEGIN IMMEDIATE" : "BEGIN");
    const Status worked = status_ ? work() : status_;
    if (status_) status_ = worked;
    script("COMMIT");
    if (!status_) (void)database_.execute("ROLLBACK");  // SQLite may have done so already
    return std::exchange(status_, Status());
}

}  // namespace holdfast::local
