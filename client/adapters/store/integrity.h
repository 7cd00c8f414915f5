// Tells a damaged database from an intact one. SQLite checks its own structure, but not what the rows say.
#pragma once

#include "client/adapters/store/sqlite.h"

namespace holdfast {

// A row's checksum is the sum of these. A blank value gives 0, so a new column leaves old sums true.
std::uint64_t cell_sum(std::string_view column, double value);
std::uint64_t cell_sum(std::string_view column, std::string_view value);

inline constexpr std::string_view empty_database = "it is empty";

// Reads all of it, and keeps nothing. Damage is ErrorKind::damaged.
Status verify_database(const Path& path);

}  // namespace holdfast
