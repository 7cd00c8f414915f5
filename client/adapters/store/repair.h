// Repairs a database that is damaged, missing or rolled back, if need be from its last good copy.
#pragma once

#include <optional>

#include "api/os/files.h"

namespace holdfast {

// Says what it did, if there was damage. Whatever it replaces, or can no longer account for, goes to a new folder.
// Nothing is touched if the database is intact and current, has an unknown format, or has no intact copy.
Result<std::optional<std::string>> repair_store(const Path& data_directory);

}  // namespace holdfast
