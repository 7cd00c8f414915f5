// The variables that a task gets.
#pragma once

#include "client/core/ports/processes.h"
#include "client/io/child/spawn.h"

namespace holdfast {

// As changes to the client's own. `directory` is the name of the project's.
EnvironmentChanges environment_of(const Launch& launch, const std::string& directory);

}  // namespace holdfast
