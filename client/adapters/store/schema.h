// The layouts of the client's database, and how to tell a damaged one. SQLite checks its own structure, but not what
// the rows say.
#pragma once

#include "client/adapters/store/sqlite.h"

namespace holdfast {

// A row's checksum is the sum of these. A blank value gives 0, so a new column leaves old sums true.
std::uint64_t cell_sum(std::string_view column, double value);
std::uint64_t cell_sum(std::string_view column, std::string_view value);

inline constexpr std::string_view empty_database = "it is empty";

// Reads all of it, and keeps nothing. Damage is ErrorKind::damaged.
Status verify_database(const Path& path);

// Creates or upgrades the tables. Refuses, and does not touch, a database in a format that it does not know.
Status migrate_schema(sql::Database& database);

// 0 for a database that has no tables yet. An unreleased or a newer format is an error.
Result<std::int64_t> stored_format(sql::Database& database);

// How many fsynced commits it has had. 0 before format 4.
std::int64_t commits_in(sql::Database& database);

}  // namespace holdfast
