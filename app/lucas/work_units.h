// Makes a work unit of each test and collects their results, as api/channel/job_plan.h lays down.
#pragma once

#include <span>

#include "app/lucas/results.h"

namespace holdfast::lucas {

// A test cannot be cut up, as each squaring needs the one before.
Status split_jobs(std::span<const Job> jobs, const Path& directory);

// In the order of the jobs.
Result<std::vector<Report>> join(const Path& directory);

// Succeeds if both files are results of this job, with the same residues.
Status compare(const Job& job, const Path& one, const Path& other);

}  // namespace holdfast::lucas
