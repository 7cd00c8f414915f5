// The variables that a task gets.
#pragma once

#include "client/child/spawn.h"
#include "client/engine/ports/processes.h"

namespace holdfast {

// As changes to the client's own. `directory` is the name of the project's.
EnvironmentChanges environment_of(const Launch& launch, const std::string& directory);

}  // namespace holdfast
