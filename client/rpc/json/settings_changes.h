// How the client would work differently under other settings, in words.
#pragma once

#include <string>
#include <vector>

#include "client/core/engine/control.h"

namespace holdfast::web {

// First what this machine's cards and CPUs would do, and then the effects that would begin and end.
std::vector<std::string> changes_under(const Control& control, const Settings& next);

}  // namespace holdfast::web
