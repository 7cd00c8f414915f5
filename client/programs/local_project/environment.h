// The environment of the `submit` that made a job. It may hold secrets, so it is a private file that goes with the job.
#pragma once

#include <string>
#include <vector>

#include "api/os/files.h"

namespace holdfast::local {

inline constexpr const char* environment_file = "environment";

// Each is NAME=value.
Status write_environment(const Path& job_directory, const std::vector<std::string>& variables);
Result<std::vector<std::string>> read_environment(const Path& job_directory);  // none if the job has no such file

}  // namespace holdfast::local
