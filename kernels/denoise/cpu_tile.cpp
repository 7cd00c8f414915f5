// Highway includes this file once for each instruction set.
#include "kernels/denoise/cpu_tile.h"

#include <hwy/aligned_allocator.h>

#include <numbers>

#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/denoise/cpu_tile.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace holdfast::kernels::denoise::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using D = hn::CappedTag<float, max_lanes>;
using V = hn::Vec<D>;

// Within 3e-6. It stops at 2^-60, which counts for nothing beside the centre's 1 and keeps clear of slow subnormals.
HWY_INLINE V power_of_two(D d, V exponent) {
    constexpr float ln2 = std::numbers::ln2_v<float>;
    const V x = hn::Max(exponent, hn::Set(d, -60));
    const auto whole = hn::NearestInt(x);
    const V t = hn::Mul(hn::Sub(x, hn::ConvertTo(d, whole)), hn::Set(d, ln2));
    V series = hn::MulAdd(t, hn::Set(d, 1.0F / 120), hn::Set(d, 1.0F / 24));
    series = hn::MulAdd(series, t, hn::Set(d, 1.0F / 6));
    series = hn::MulAdd(series, t, hn::Set(d, 0.5F));
    series = hn::MulAdd(series, t, hn::Set(d, 1));
    series = hn::MulAdd(series, t, hn::Set(d, 1));
    return hn::BitCast(d, hn::Add(hn::BitCast(hn::RebindToSigned<D>(), series), hn::ShiftLeft<23>(whole)));
}

// Sums afresh each time: a sliding sum of floats would make a pixel's result depend on its place in the tile.
HWY_INLINE V sum_of(D d, const float* first, std::size_t stride, std::size_t count) {
    V sum = hn::LoadU(d, first);
#pragma GCC unroll 6
    for (std::size_t i = 1; i < count; ++i) sum = hn::Add(sum, hn::LoadU(d, first + i * stride));
    return sum;
}

// `FixedBlock` is the block width if that is known when compiling, and else 0.
template <std::size_t Channels, std::size_t FixedBlock>
class Adder {
public:
    Adder(const Settings& settings, const Patch& own, const Patch& other)
        : block_(settings.block),
          own_(own),
          other_(other),
          span_(hwy::RoundUpTo(cpu_tile_width + block_ - 1, hn::Lanes(D()))),
          squares_(hwy::AllocateAligned<float>(span_ * (cpu_tile_height + block_ - 1))) {
        if (!squares_) throw std::bad_alloc();
    }

    void add_offset(std::size_t left, std::size_t top, float per_difference, float bias, TileSums& sums) {
        const float* const other = other_.samples.data() + top * Channels * other_.pitch + left;
        square_differences(other);
        sum_down();
        const D d;
        const std::size_t span = span_;
        const std::size_t pitch = other_.pitch;
        const float* const squares = squares_.get();
        for (std::size_t y = 0; y < cpu_tile_height; ++y) {
            const float* const values = other + (y + block() / 2) * Channels * pitch + block() / 2;
            for (std::size_t x = 0; x < cpu_tile_width; x += hn::Lanes(d)) {
                const V difference = sum_of(d, squares + y * span + x, 1, block());
                const V weight = power_of_two(d, hn::MulAdd(difference, hn::Set(d, per_difference), hn::Set(d, bias)));
                hn::Store(hn::Add(hn::Load(d, &sums.rows[y][0][x]), weight), d, &sums.rows[y][0][x]);
#pragma GCC unroll 3
                for (std::size_t c = 0; c < Channels; ++c) {
                    float* const sum = &sums.rows[y][c + 1][x];
                    hn::Store(hn::MulAdd(weight, hn::LoadU(d, values + c * pitch + x), hn::Load(d, sum)), d, sum);
                }
            }
        }
    }

private:
    std::size_t block() const { return FixedBlock != 0 ? FixedBlock : block_; }

    void square_differences(const float* other) {
        const D d;
        const std::size_t span = span_;
        const std::size_t own_pitch = own_.pitch;
        const std::size_t other_pitch = other_.pitch;
        const float* own = own_.samples.data();
        float* squares = squares_.get();
        for (std::size_t y = 0; y < cpu_tile_height + block() - 1; ++y) {
            for (std::size_t x = 0; x < span; x += hn::Lanes(d)) {
                V sum = hn::Zero(d);
#pragma GCC unroll 3
                for (std::size_t c = 0; c < Channels; ++c) {
                    const V gap =
                        hn::Sub(hn::LoadU(d, own + c * own_pitch + x), hn::LoadU(d, other + c * other_pitch + x));
                    sum = hn::MulAdd(gap, gap, sum);
                }
                hn::Store(sum, d, squares + x);
            }
            own += Channels * own_pitch;
            other += Channels * other_pitch;
            squares += span;
        }
    }

    void sum_down() {
        const D d;
        const std::size_t span = span_;
        float* const squares = squares_.get();
        for (std::size_t i = 0; i < cpu_tile_height * span; i += hn::Lanes(d)) {
            hn::Store(sum_of(d, squares + i, span, block()), d, squares + i);
        }
    }

    std::size_t block_;
    const Patch& own_;
    const Patch& other_;
    std::size_t span_;
    hwy::AlignedFreeUniquePtr<float[]> squares_;
};

template <std::size_t Channels, std::size_t FixedBlock>
void add_offsets(const Settings& settings, Exponents exponents, const Panel& panel, const Patch& own,
                 const Patch& other, TileSums& sums) {
    Adder<Channels, FixedBlock> adder(settings, own, other);
    const std::uint32_t middle = settings.search / 2;
    for (std::uint32_t top = 0; top < panel.down; ++top) {
        for (std::uint32_t left = 0; left < panel.across; ++left) {
            const float dx = static_cast<float>(panel.left + left) - static_cast<float>(middle);
            const float dy = static_cast<float>(panel.top + top) - static_cast<float>(middle);
            adder.add_offset(left, top, exponents.per_difference, (dx * dx + dy * dy) * exponents.per_distance, sums);
        }
    }
}

template <std::size_t Channels>
auto* adding_for(std::uint32_t block) {
    if (block == 3) return &add_offsets<Channels, 3>;
    if (block == 5) return &add_offsets<Channels, 5>;
    return block == 7 ? &add_offsets<Channels, 7> : &add_offsets<Channels, 0>;
}

void add_panel_here(const Settings& settings, const Format& format, const Panel& panel, const Patch& own,
                    const Patch& other, TileSums& sums) {
    auto* const add = format.channels == 1 ? adding_for<1>(settings.block) : adding_for<3>(settings.block);
    add(settings, exponents_for(settings, format), panel, own, other, sums);
}

}  // namespace holdfast::kernels::denoise::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace holdfast::kernels::denoise {

HWY_EXPORT(add_panel_here);

void add_panel(const Settings& settings, const Format& format, const Panel& panel, const Patch& own, const Patch& other,
               TileSums& sums) {
    HWY_DYNAMIC_DISPATCH(add_panel_here)(settings, format, panel, own, other, sums);
}

}  // namespace holdfast::kernels::denoise
#endif
