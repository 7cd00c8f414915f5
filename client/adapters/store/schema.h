// The layout of the client's database, and the steps from each released layout to the next.
#pragma once

#include "client/adapters/store/sqlite.h"

namespace holdfast {

// Creates or upgrades the tables. Refuses, and does not touch, a database in a format that it does not know.
Status migrate_schema(sql::Database& database);

// 0 for a database that has no tables yet. An unreleased or a newer format is an error.
Result<std::int64_t> stored_format(sql::Database& database);

// How many fsynced commits it has had. 0 before format 4.
std::int64_t commits_in(sql::Database& database);

}  // namespace holdfast
