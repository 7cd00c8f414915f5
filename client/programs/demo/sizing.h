// Finds out how fast one device is, so that the job lasts long enough to be watched.
#pragma once

#include <string>

#include "client/programs/demo/scratch_client.h"

namespace holdfast::demo {

// In pairs of points a second, from the application run alone on ever larger samples.
Result<double> measure_rate(const ScratchClient& scratch, const std::string& backend);

}  // namespace holdfast::demo
