// The demo: a job through the real client and project, a killed task, and a checked result.
#pragma once

#include <cstddef>
#include <string>

#include "api/base/result.h"

namespace holdfast::demo {

struct Options {
    std::string backend;     // empty: the best that each device has
    std::size_t points = 0;  // 0: by the speed of the devices
};

Status run(const Options& options);

}  // namespace holdfast::demo
