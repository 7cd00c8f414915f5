// Sizes each slice of work from the time that the last one took, to stay far below a display's watchdog.
#pragma once

#include <cstdint>

#include "api/base/time.h"

namespace holdfast::runtime {

class Slicer {
public:
    static constexpr Seconds target{0.020};

    explicit Slicer(std::uint64_t width) : width_(width), next_(width) {}

    std::uint64_t next() const { return next_; }
    void record(std::uint64_t steps, Seconds took);

private:
    std::uint64_t width_;
    std::uint64_t next_;
};

}  // namespace holdfast::runtime
