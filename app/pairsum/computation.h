// A pair sum, or a part of one, as the runtime drives it. A step is a tile.
#pragma once

#include "api/runtime/run.h"
#include "app/pairsum/job.h"
#include "app/pairsum/work_units.h"

namespace holdfast::pairsum {

// With a part, the output is that part's share of every sum, for join().
Result<std::unique_ptr<runtime::Computation>> make_computation(const Job& job, const std::optional<Part>& part,
                                                               const runtime::Resolve& resolve);

}  // namespace holdfast::pairsum
