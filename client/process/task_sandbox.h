// What one task's sandbox grants and hides, beyond what all have.
#pragma once

#include <optional>

#include "client/engine/ports/processes.h"
#include "client/task/sandbox.h"

namespace holdfast {

// None if the user has switched it off. `own_libraries` may be empty.
std::optional<Sandbox> sandbox_of(const Launch& launch, const Path& data_directory, const Path& own_libraries);

// Where a relocatable installation keeps the libraries of our applications; empty if this is not one.
Path libraries_beside(const Path& program_directory);

}  // namespace holdfast
