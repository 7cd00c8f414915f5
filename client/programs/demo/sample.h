// The demo's points, and its own float64 check of the sums. It shares no code with the application that it checks.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "api/base/result.h"

namespace holdfast::demo {

inline constexpr double wave_number = 10;
inline constexpr double tolerance = 1e-5;

struct Point {
    float x, y, z, b;
};

// Uniform in the unit cube, with b from 0 to 1. The same each time.
std::vector<Point> sample_points(std::size_t count);

std::string as_npy(const std::vector<Point>& points);

struct Accuracy {
    std::size_t rows = 0;
    double worst_error = 0;  // relative to the sum of the terms' magnitudes
};

// Of the wave sums in a .npy file. Fails if a sampled row is beyond the tolerance.
Result<Accuracy> check_sums(const std::vector<Point>& points, std::string_view npy);

}  // namespace holdfast::demo
