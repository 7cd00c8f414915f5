// The science applications that are installed beside this program, and their back ends.
#pragma once

#include <string_view>

#include "api/base/files.h"

namespace holdfast::local {

// "pairsum" gives holdfast-pairsum. The failure lists those that there are.
Result<Path> find_application(std::string_view name);

// Whether the applications of this build have it. Empty stands for any.
Status check_backend(std::string_view backend);

}  // namespace holdfast::local
