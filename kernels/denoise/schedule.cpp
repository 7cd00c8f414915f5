#include "kernels/denoise/schedule.h"

#include <algorithm>

namespace holdfast::kernels::denoise {
namespace {

std::uint32_t parts_of(std::uint32_t whole, std::uint32_t part) {
    return (whole + part - 1) / part;
}

}  // namespace

Schedule::Schedule(const Settings& settings, const Piece& piece, Shape shape)
    : shape_(shape),
      search_(settings.search),
      rows_(piece.rows.count),
      cuts_(parts_of(search_, shape.panel)),
      tiles_across_(parts_of(piece.format.width, shape.tile_width)),
      tiles_(tiles_across_ * parts_of(rows_, shape.tile_height)),
      band_tiles_(cuts_ == 1 ? tiles_ : std::min(tiles_, shape.band_tiles)) {}

TileRun Schedule::run(std::uint64_t first, std::uint64_t count) const {
    const auto band_tile = static_cast<std::uint32_t>(first / (band_tiles_ * passes()) * band_tiles_);
    const std::uint32_t in_band = std::min(band_tiles_, tiles_ - band_tile);
    const std::uint64_t step = first - band_tile * passes();
    const auto pass = static_cast<std::uint32_t>(step / in_band);
    const auto tile = static_cast<std::uint32_t>(step % in_band);

    // Panels are as alike as can be, since the time of one slice sizes the next.
    const auto edge = [this](std::uint32_t cut) { return cut * search_ / cuts_; };
    const std::uint32_t x = pass % cuts_;
    const std::uint32_t y = pass / cuts_;
    return {band_tile + tile,
            static_cast<std::uint32_t>(std::min<std::uint64_t>(count, in_band - tile)),
            band_tile,
            {edge(x), edge(y), edge(x + 1) - edge(x), edge(y + 1) - edge(y)}};
}

std::uint32_t Schedule::rows_done(std::uint64_t steps) const {
    if (steps == this->steps()) return rows_;
    const TileRun next = run(steps, 1);
    const bool last_pass =
        next.panel.left + next.panel.across == search_ && next.panel.top + next.panel.down == search_;
    return (last_pass ? next.first_tile : next.band_tile) / tiles_across_ * shape_.tile_height;
}

}  // namespace holdfast::kernels::denoise
