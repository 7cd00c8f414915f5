// Cuts the work on a piece into steps that stay short however large the picture and the windows are.
//
// A step takes one tile of pixels through one panel of the search window. Tiles go in raster order, in bands; a band
// goes through every panel before the next begins, so that only one band's sums wait in memory.
#pragma once

#include "kernels/denoise/problem.h"

namespace holdfast::kernels::denoise {

struct Shape {
    std::uint32_t tile_width = 1;
    std::uint32_t tile_height = 1;
    std::uint32_t panel = 1;  // its longest side
    std::uint32_t band_tiles = 1;
    std::uint32_t width = 1;  // steps that are sure to be over soon, and that fill the processor
};

// Offsets count from the corner of the search window.
struct Panel {
    std::uint32_t left = 0;
    std::uint32_t top = 0;
    std::uint32_t across = 0;
    std::uint32_t down = 0;
};

// Steps that may run side by side.
struct TileRun {
    std::uint32_t first_tile = 0;
    std::uint32_t tiles = 0;
    std::uint32_t band_tile = 0;  // the first of the band
    Panel panel;
};

class Schedule {
public:
    Schedule(const Settings& settings, const Piece& piece, Shape shape);

    const Shape& shape() const { return shape_; }
    std::uint32_t tiles_across() const { return tiles_across_; }
    std::uint64_t steps() const { return tiles_ * passes(); }

    // How many tiles have sums that wait between passes.
    std::uint32_t carried_tiles() const { return passes() > 1 ? band_tiles_ : 0; }

    // The longest run that begins at step `first` and has at most `count` steps.
    TileRun run(std::uint64_t first, std::uint64_t count) const;

    // How many of the piece's rows are complete after so many steps.
    std::uint32_t rows_done(std::uint64_t steps) const;

private:
    std::uint64_t passes() const { return std::uint64_t{cuts_} * cuts_; }

    Shape shape_;
    std::uint32_t search_;
    std::uint32_t rows_;
    std::uint32_t cuts_;  // panels along a side of the search window
    std::uint32_t tiles_across_;
    std::uint32_t tiles_;
    std::uint32_t band_tiles_;
};

}  // namespace holdfast::kernels::denoise
