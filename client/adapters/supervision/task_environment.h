// The variables that a task gets.
#pragma once

#include "api/os/process.h"
#include "client/core/ports/processes.h"

namespace holdfast {

// As changes to the client's own. `directory` is the name of the project's.
EnvironmentChanges environment_of(const Launch& launch, const std::string& directory);

}  // namespace holdfast
