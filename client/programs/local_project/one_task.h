// Splits and joins on behalf of a program that knows nothing of either: its job is one task, with the named files.
#pragma once

#include "api/os/files.h"
#include "client/adapters/local_jobs/records.h"

namespace holdfast::local {

// Copies the inputs into `directory` and writes the plan there, as an application's --split would.
Status plan_one_task(const Job& job, const Path& directory);

// Copies the results from `directory` to the job's outputs, and gives a line for the submitter.
Result<std::string> deliver_one_task(const Job& job, const Path& directory);

}  // namespace holdfast::local
