#include "kernels/denoise/problem.h"

#include <algorithm>
#include <cstdlib>
#include <numbers>

namespace holdfast::kernels::denoise {
namespace {

constexpr std::uint32_t tile_overhang = 256;

// Where one reflection is not enough, in a picture narrower than the reach, this wraps round as OpenCV does.
std::vector<std::uint32_t> mirrored(std::int64_t first, std::uint32_t count, std::int64_t size, std::uint32_t stride) {
    std::vector<std::uint32_t> places(count);
    const std::int64_t last = size - 1;
    for (std::uint32_t i = 0; i < count; ++i) {
        places[i] = static_cast<std::uint32_t>(std::abs(last - std::abs(last - (first + i))) % size) * stride;
    }
    return places;
}

}  // namespace

Exponents exponents_for(const Settings& settings, const Format& format) {
    // Any difference at all makes the weight vanish by then; a larger factor would risk zero times infinity.
    constexpr double steepest = 256;
    const double h = settings.h * (format.sample_bytes == 1 ? 1 : 257);
    const double per_difference = std::numbers::log2e / (h * h * format.channels * settings.block * settings.block);
    return {static_cast<float>(-std::min(per_difference, steepest)),
            static_cast<float>(-std::numbers::log2e / settings.search / settings.search)};
}

Mirror::Mirror(const Settings& settings, const Piece& piece) {
    const Format& format = piece.format;
    const std::int64_t reach = settings.reach();
    const std::uint32_t extra = 2 * settings.reach() + tile_overhang;
    columns = mirrored(-reach, format.width + extra, format.width, format.channels);
    rows = mirrored(piece.rows.first - reach, piece.rows.count + extra, format.height, format.width * format.channels);
}

}  // namespace holdfast::kernels::denoise
