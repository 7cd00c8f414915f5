// What is to be denoised, and the parts of the definition that every back end shares.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/denoise/shapes.h"

namespace holdfast::kernels::denoise {

// The GPU programs count samples in 32 bits.
inline constexpr std::uint64_t max_pixels = 1U << 28;
inline constexpr std::uint32_t max_side = 1'000'000;
inline constexpr std::uint32_t max_search = 4095;
inline constexpr std::uint32_t max_block = DENOISE_MAX_BLOCK;

// Pieces that begin at multiples of this row give the same bits as the whole picture.
inline constexpr std::uint32_t row_step = 4;

struct Settings {
    double h = 10;  // in levels of 255, whatever the depth
    std::uint32_t search = 21;
    std::uint32_t block = 5;

    // How far from a pixel the last one that matters to it is.
    std::uint32_t reach() const { return search / 2 + block / 2; }
};

// Samples lie pixel by pixel and row by row, without gaps, in the machine's byte order.
struct Format {
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    std::uint32_t channels = 3;      // 1 or 3
    std::uint32_t sample_bytes = 1;  // 1 or 2

    std::size_t row_bytes() const { return std::size_t{width} * channels * sample_bytes; }
    std::size_t bytes() const { return row_bytes() * height; }
    bool operator==(const Format&) const = default;
};

struct Rows {
    std::uint32_t first = 0;
    std::uint32_t count = 0;

    bool operator==(const Rows&) const = default;
};

// A picture, and the rows of it whose result is wanted.
struct Piece {
    Format format;
    Rows rows;

    std::size_t result_bytes() const { return format.row_bytes() * rows.count; }
    bool operator==(const Piece&) const = default;
};

// A weight is 2^(per_difference D + per_distance |d|^2).
struct Exponents {
    float per_difference;
    float per_distance;
};

Exponents exponents_for(const Settings& settings, const Format& format);

// For each coordinate from the corner of the first block in the first search window, the sample at which the mirrored
// column or row begins. They run on past the last pixel for as far as any tile reads.
struct Mirror {
    Mirror(const Settings& settings, const Piece& piece);

    std::vector<std::uint32_t> columns;
    std::vector<std::uint32_t> rows;
};

}  // namespace holdfast::kernels::denoise
