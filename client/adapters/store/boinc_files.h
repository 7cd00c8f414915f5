// The stock client's side files, in the data directory.
#pragma once

#include <memory>

#include "api/os/files.h"
#include "client/core/ports/boinc_files.h"

namespace holdfast {

class Loop;

std::unique_ptr<BoincFiles> make_boinc_files(Loop& loop, const Path& data_directory);

}  // namespace holdfast
