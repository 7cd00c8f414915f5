// One tile of a pair sum on the widest vectors that the processor has.
#pragma once

#include <array>

#include "kernels/pairsum/tiles.h"

namespace holdfast::kernels::pairsum {

template <class Real>
struct alignas(64) Block {
    std::array<std::array<Real, block_points>, 3> place{};
    std::array<std::array<Real, block_points>, 2> weight{};
};

// Indexed by part, then by point.
using SideSums = std::array<std::array<float, block_points>, 2>;

struct TileSums {
    SideSums rows;
    SideSums columns;
};

void sum_distance_tile(const Block<float>& rows, const Block<float>& columns, TileSums& sums);

// Places are in turns.
void sum_wave_tile(const Block<float>& rows, const Block<float>& columns, TileSums& sums);
void sum_wave_tile(const Block<double>& rows, const Block<double>& columns, TileSums& sums);

}  // namespace holdfast::kernels::pairsum
