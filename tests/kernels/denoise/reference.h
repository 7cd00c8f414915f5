// Non-local means straight from the definition, and pictures to try it on.
#pragma once

#include <span>
#include <vector>

#include "kernels/denoise/problem.h"

namespace holdfast::test {

using kernels::denoise::Format;
using kernels::denoise::Settings;

// Slopes, edges and fine stripes, under noise with the given deviation in levels of 255.
std::vector<std::byte> noisy_picture(const Format& format, double noise, unsigned seed = 1);

unsigned sample_at(const Format& format, std::span<const std::byte> pixels, std::size_t index);

// The largest gap between the result and the unrounded float64 mean, in the picture's own levels. A result that is
// rounded right has at most 0.5. Looks at the corners and at about `pixel_count` other pixels.
double worst_gap(const Settings& settings, const Format& format, std::span<const std::byte> pixels,
                 std::span<const std::byte> result, std::size_t pixel_count);

}  // namespace holdfast::test
