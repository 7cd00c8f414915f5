// What one task's sandbox grants and hides, beyond what all have.
#pragma once

#include <optional>

#include "api/os/process.h"
#include "client/adapters/supervision/sandbox.h"
#include "client/core/ports/processes.h"

namespace holdfast {

// None if the user has switched it off.
std::optional<Sandbox> sandbox_of(const Launch& launch, const Path& data_directory,
                                  const EnvironmentChanges& environment);

// The files in the project's directory that tasks may not change. It applies to running tasks too.
Status write_program_list(const Path& data_directory, const std::string& directory,
                          const std::vector<std::string>& names);

}  // namespace holdfast
