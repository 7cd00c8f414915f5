// The layout of the client's database, and the steps from each released layout to the next.
#pragma once

#include "client/adapters/store/sqlite.h"

namespace holdfast {

// Creates or upgrades the tables. Refuses, and does not touch, a database from a newer release.
Status bring_up_to_date(sql::Database& database);

// 0 for a database that has no tables yet. One from a newer release is an error.
Result<std::int64_t> stored_format(sql::Database& database);
inline constexpr std::int64_t first_format_with_checksums = 3;

// The synced commits that it has had. 0 before database 4.
std::int64_t commits_in(sql::Database& database);

}  // namespace holdfast
