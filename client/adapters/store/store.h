// The client's state, in one SQLite file.
#pragma once

#include <memory>

#include "api/os/files.h"
#include "client/core/ports/store.h"

namespace holdfast {

inline constexpr std::string_view database_name = "holdfast.db";

enum class Copies { none, kept };  // for repair.h to fall back on; with a commit log and a reserve

Result<std::unique_ptr<Store>> open_store(const Path& data_directory, Copies copies = Copies::none,
                                          std::int64_t least_commits = 0);

}  // namespace holdfast
