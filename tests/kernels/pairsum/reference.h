// The pair sums by their definition, in double precision, and points to try them on.
#pragma once

#include <span>

#include "kernels/pairsum/problem.h"

namespace holdfast::test {

using kernels::pairsum::Interaction;
using kernels::pairsum::Point;

// Floats, uniform in the unit cube, with weights in [0, 1].
std::vector<Point> random_points(std::size_t count, Interaction interaction, unsigned seed = 1);

// Spreads samples evenly from the first point to the last.
std::size_t sampled_row(std::size_t sample, std::size_t samples, std::size_t points);

// The largest error of up to `rows` sampled results, relative to the sum of their terms' magnitudes.
// Infinite if a result is missing or not a number.
double worst_error(const std::vector<Point>& points, Interaction interaction, double k, std::span<const float> results,
                   std::size_t rows = 256);

std::vector<float> results_of(const kernels::pairsum::Problem& problem,
                              const std::vector<kernels::pairsum::Total>& totals);

}  // namespace holdfast::test
