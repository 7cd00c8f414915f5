// Reading a file of any size, a block at a time.
#pragma once

#include <functional>

#include "api/base/files.h"

namespace holdfast {

// From the file's start. Gives false if `take` does, or if the file cannot be read, which leaves errno set.
bool read_through(const Fd& file, const std::function<bool(std::string_view)>& take);

}  // namespace holdfast
