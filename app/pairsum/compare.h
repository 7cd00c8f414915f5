// Decides whether two results of a work unit agree, for the validator of a server (docs/server.md).
#pragma once

#include "app/pairsum/work_units.h"

namespace holdfast::pairsum {

// Each directory holds job.out. Back ends round differently, so each result may be off by the promised accuracy.
Status compare(const Job& job, Part part, const Path& one, const Path& other);

}  // namespace holdfast::pairsum
