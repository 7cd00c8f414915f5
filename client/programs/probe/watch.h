// `holdfast-probe watch`: reports Xids as they come, and answers the questions "sample" and "locate".
#pragma once

#include "client/programs/probe/output.h"

namespace holdfast::probe {

// Ends with its standard input, and at the driver's first fault: an open driver could not be reloaded.
[[noreturn]] void watch(const Output& output, bool use_nvml);

}  // namespace holdfast::probe
