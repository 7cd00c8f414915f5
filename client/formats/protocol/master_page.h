// A project's home page, which names its schedulers.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "api/base/result.h"

namespace holdfast {

// At least one address, without repeats.
Result<std::vector<std::string>> read_master_page(std::string_view html);

}  // namespace holdfast
