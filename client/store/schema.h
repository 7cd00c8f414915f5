// The layout of the client's database, and the steps from each released layout to the next.
#pragma once

#include "client/store/sqlite.h"

namespace holdfast {

// Creates or upgrades the tables. Refuses, and does not touch, a database from a newer release.
Status bring_up_to_date(sql::Database& database);

}  // namespace holdfast
