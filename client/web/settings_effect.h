// What other settings would change, in words.
#pragma once

#include <string>
#include <vector>

#include "client/engine/control.h"
#include "client/http/json.h"
#include "client/wire/settings_table.h"

namespace holdfast::web {

// Nothing for a setting that has no effect. A list is a list, and null stands for a value that is not set.
std::optional<http::Json> value_of(const settings::Option& option);

// First what the cards and CPUs would do differently, and then each value that differs.
std::vector<std::string> effects_of(const Control& control, const Settings& next);

}  // namespace holdfast::web
