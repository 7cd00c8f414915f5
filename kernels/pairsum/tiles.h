// How the pairs are cut into tiles, and in what order the tiles are added up.
//
// Points form blocks. Tile number t pairs row block t % blocks with the block t / blocks further on, wrapping round.
// The first blocks * (blocks + 1) / 2 tiles hold each pair of blocks once, so any run of tile numbers is a piece of
// work that keeps the gain from symmetry. Every back end adds a tile's sums to the totals in the order of the numbers.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/pairsum/constants.h"

namespace holdfast::kernels::pairsum {

inline constexpr std::size_t block_points = PAIRSUM_BLOCK;

constexpr std::size_t block_count(std::size_t points) {
    return (points + block_points - 1) / block_points;
}

constexpr std::uint64_t tile_count(std::size_t points) {
    const std::uint64_t blocks = block_count(points);
    return blocks * (blocks + 1) / 2;
}

struct Tile {
    std::size_t row_block;
    std::size_t column_block;  // if it is the row block, the rows' sums already hold every pair
};

constexpr Tile tile_at(std::uint64_t number, std::size_t blocks) {
    return {number % blocks, (number % blocks + number / blocks) % blocks};
}

// A running sum, and the rounding errors made on the way to it.
struct Total {
    float high = 0;
    float low = 0;

    double value() const { return static_cast<double>(high) + low; }
    bool operator==(const Total&) const = default;
};

inline void add_to(Total& total, float value) {
    const float sum = total.high + value;
    const float taken = sum - total.high;
    total.low += (total.high - (sum - taken)) + (value - taken);
    total.high = sum;
}

}  // namespace holdfast::kernels::pairsum
