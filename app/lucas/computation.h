// A primality test as the runtime drives it.
#pragma once

#include "api/runtime/computation.h"
#include "app/lucas/job.h"

namespace holdfast::lucas {

using Deliver = std::function<Status(const Verdict&)>;

std::unique_ptr<runtime::Computation> make_computation(const Job& job, Deliver deliver);

}  // namespace holdfast::lucas
