// Questions to the user, and secrets read from the terminal or from standard input.
#pragma once

#include <string>
#include <string_view>

#include "api/base/result.h"

namespace holdfast::cli {

Status ask_to_go_on(std::FILE* stream);  // a failure unless the answer is yes

// One line of standard input, without its end. On a terminal it asks first, and does not show what is typed.
Result<std::string> read_secret(std::string_view what);

}  // namespace holdfast::cli
