// What one task's sandbox grants and hides, beyond what all have.
#pragma once

#include <optional>

#include "client/engine/ports/processes.h"
#include "client/task/sandbox.h"

namespace holdfast {

// None if the user has switched it off.
std::optional<Sandbox> sandbox_of(const Launch& launch, const Path& data_directory);

}  // namespace holdfast
