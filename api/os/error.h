// The system's errors as results.
#pragma once

#include <system_error>

#include "api/base/result.h"

namespace holdfast {

// "WHAT: the system's text for CODE".
Failure fail_system(std::error_code code, const std::string& what);

// "WHAT: the system's text" again, for an error whose message named something else.
Failure fail_system(const Error& cause, const std::string& what);

}  // namespace holdfast
