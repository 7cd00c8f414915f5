// The card on which test-app pretends to compute.
#pragma once

#include <functional>
#include <string>

#include "api/base/result.h"

namespace holdfast::test {

// Errors carry the driver's name for them.
struct AppCard {
    std::string uuid;
    std::function<Status()> synchronize = [] { return Status(); };
};

Result<AppCard> open_cuda_card(int number, int mebibytes);
Result<AppCard> open_opencl_card(int argc, char** argv);

}  // namespace holdfast::test
