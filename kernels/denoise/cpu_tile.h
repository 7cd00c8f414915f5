// One step on the CPU, in the widest vectors that it has.
#pragma once

#include <array>

#include "kernels/denoise/schedule.h"

namespace holdfast::kernels::denoise {

inline constexpr std::size_t cpu_tile_width = 64;
inline constexpr std::size_t cpu_tile_height = 32;

// The most floats in a vector. A row of a patch can be read this far past its end.
inline constexpr std::size_t max_lanes = 16;

// For each row, the sums of the weights and then those of each channel.
struct alignas(64) TileSums {
    std::array<std::array<std::array<float, cpu_tile_width>, 4>, cpu_tile_height> rows;
};

// A rectangle of the mirrored picture. Each row has its channels one after the other, `pitch` apart.
struct Patch {
    std::vector<float> samples;
    std::size_t pitch = 0;
};

// `own` starts at the corner of the tile's first block, and `other` where the panel's first offset takes that corner.
void add_panel(const Settings& settings, const Format& format, const Panel& panel, const Patch& own, const Patch& other,
               TileSums& sums);

}  // namespace holdfast::kernels::denoise
