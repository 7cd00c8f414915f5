// Tells a damaged database from an intact one.
#include "client/adapters/store/schema.h"

#include <bit>
#include <cmath>
#include <vector>

namespace holdfast {
namespace {

// FNV-1a.
std::uint64_t hashed(std::string_view bytes, std::uint64_t hash = 0xcbf29ce484222325) {
    for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    return hash;
}

Status verify_rows(sql::Database& database, std::string_view table) {
    std::vector<std::string> columns;
    bool intact = true;
    const auto check = [&](const sql::Statement& row) {
        if (columns.empty()) columns = row.columns();
        std::uint64_t sum = 0;
        for (int index = 1; index < std::ssize(columns); ++index) {
            const std::string_view name = columns[index];
            if (name == "checksum") continue;
            sum += row.is_text(index) ? cell_sum(name, row.text(index)) : cell_sum(name, row.real(index));
        }
        intact &= sum == static_cast<std::uint64_t>(row.integer(0));
    };
    const Status read =
        database.query(fmt::format("SELECT checksum, * FROM {} WHERE checksum IS NOT NULL", table), {}, check);
    return intact ? read : fail(ErrorKind::damaged, "a row of its {} does not match its checksum", table);
}

// Each gives "ok", or what is wrong.
constexpr const char* checks[] = {
    "PRAGMA quick_check(1)",
    R"(SELECT iif(EXISTS (SELECT 1 FROM versions WHERE project NOT IN (SELECT id FROM projects))
               OR EXISTS (SELECT 1 FROM files WHERE project NOT IN (SELECT id FROM projects))
               OR EXISTS (SELECT 1 FROM tasks WHERE version NOT IN (SELECT id FROM versions)),
                  'its records do not agree with one another', 'ok'))"};

Status verify(sql::Database& database) {
    const auto format = stored_format(database);
    if (!format) return fail(format);
    if (*format == 0) return fail(ErrorKind::damaged, "{}", empty_database);
    for (const char* question : checks) {
        std::string answer = "ok";
        Status asked = database.query(question, {}, [&](const sql::Statement& row) { answer = row.text(0); });
        if (answer != "ok") return fail(ErrorKind::damaged, "{}", answer);
        if (!asked) return asked;
    }
    for (const char* table : {"client", "projects", "versions", "files", "tasks", "devices", "pairings"}) {
        if (auto intact = verify_rows(database, table); !intact) return intact;
    }
    return {};
}

}  // namespace

std::uint64_t cell_sum(std::string_view column, double value) {
    if (value == 0 || std::isnan(value)) return 0;  // SQLite stores the second as null
    const std::uint64_t mixed = (hashed(column) ^ std::bit_cast<std::uint64_t>(value)) * 0x9e3779b97f4a7c15;
    return mixed ^ mixed >> 32;
}

std::uint64_t cell_sum(std::string_view column, std::string_view value) {
    return value.empty() ? 0 : hashed(value, hashed(column));
}

Status verify_database(const Path& path) {
    auto database = sql::Database::open(path, sql::IfMissing::fail);
    if (!database) return fail(database);
    database->leave_log_at_close();  // or closing would write the log into a file that may be damaged
    if (auto set = database->execute("PRAGMA busy_timeout = 2000; PRAGMA cache_size = -256"); !set) return set;
    return verify(*database);
}

}  // namespace holdfast
