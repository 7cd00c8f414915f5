// Points and results in NumPy's .npy format.
#pragma once

#include "app/pairsum/job.h"

namespace holdfast::pairsum {

bool looks_like_npy(std::string_view bytes);

Result<std::vector<Point>> read_npy(std::string_view bytes, Interaction interaction);

// As float32 where that loses nothing.
std::string points_as_npy(std::span<const Point> points, Interaction interaction);

// float32 for one part, complex64 for two.
std::string results_as_npy(std::span<const float> results, std::size_t parts);

}  // namespace holdfast::pairsum
