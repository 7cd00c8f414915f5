// The stock client's side files, in the data directory.
#pragma once

#include <memory>

#include "api/base/files.h"
#include "client/engine/ports/archive.h"

namespace holdfast {

class Loop;

std::unique_ptr<Archive> make_archive(Loop& loop, const Path& data_directory);

}  // namespace holdfast
