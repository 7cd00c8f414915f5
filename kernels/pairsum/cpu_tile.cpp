// Highway includes this file once for each instruction set.
#include "kernels/pairsum/cpu_tile.h"

#include <algorithm>

#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/pairsum/cpu_tile.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace holdfast::kernels::pairsum::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Short runs of additions keep rounding errors from piling up when all terms are alike.
constexpr std::size_t run_length = 32;

template <class Real, std::size_t Parts>
using Sums = std::array<std::array<Real, block_points>, Parts>;

template <class D, class V>
HWY_INLINE void cosine_and_sine(D d, V turns, V& cosine, V& sine) {
    constexpr std::array<float, PAIRSUM_SERIES_TERMS> sine_series = PAIRSUM_SINE;
    constexpr std::array<float, PAIRSUM_SERIES_TERMS> cosine_series = PAIRSUM_COSINE;
    const V t = hn::Sub(turns, hn::Round(turns));
    const V u = hn::Mul(t, t);
    V s = hn::Set(d, sine_series[0]);
    V c = hn::Set(d, cosine_series[0]);
#pragma GCC unroll 8
    for (std::size_t i = 1; i < sine_series.size(); ++i) {
        s = hn::MulAdd(s, u, hn::Set(d, sine_series[i]));
        c = hn::MulAdd(c, u, hn::Set(d, cosine_series[i]));
    }
    cosine = hn::MulAdd(c, u, hn::Set(d, 1));
    sine = hn::Mul(s, t);
}

// Pairs one row's point with every column. Adds to the columns' sums, and returns the row's.
template <class Real, std::size_t Parts>
HWY_INLINE std::array<Real, 2> sum_row(const Block<Real>& rows, std::size_t row, const Block<Real>& columns,
                                       Sums<Real, Parts>& column_sums) {
    const hn::ScalableTag<Real> d;
    using V = hn::Vec<decltype(d)>;
    const V x = hn::Set(d, rows.place[0][row]);
    const V y = hn::Set(d, rows.place[1][row]);
    const V z = hn::Set(d, rows.place[2][row]);
    const V re = hn::Set(d, rows.weight[0][row]);
    const V im = hn::Set(d, rows.weight[1][row]);
    const std::size_t run = std::min(block_points, run_length * hn::Lanes(d));

    V total_re = hn::Zero(d);
    V total_im = hn::Zero(d);
    for (std::size_t first = 0; first < block_points; first += run) {
        V sum_re = hn::Zero(d);
        V sum_im = hn::Zero(d);
#pragma GCC unroll 2
        for (std::size_t j = first; j < first + run; j += hn::Lanes(d)) {
            const V dx = hn::Sub(x, hn::Load(d, &columns.place[0][j]));
            const V dy = hn::Sub(y, hn::Load(d, &columns.place[1][j]));
            const V dz = hn::Sub(z, hn::Load(d, &columns.place[2][j]));
            const V r = hn::Sqrt(hn::MulAdd(dz, dz, hn::MulAdd(dy, dy, hn::Mul(dx, dx))));
            const V column_re = hn::Load(d, &columns.weight[0][j]);
            Real* const out_re = &column_sums[0][j];
            if constexpr (Parts == 1) {
                sum_re = hn::MulAdd(r, column_re, sum_re);
                hn::Store(hn::MulAdd(r, re, hn::Load(d, out_re)), d, out_re);
            } else {
                const V column_im = hn::Load(d, &columns.weight[1][j]);
                Real* const out_im = &column_sums[1][j];
                V c;
                V s;
                cosine_and_sine(d, r, c, s);
                sum_re = hn::NegMulAdd(s, column_im, hn::MulAdd(c, column_re, sum_re));
                sum_im = hn::MulAdd(s, column_re, hn::MulAdd(c, column_im, sum_im));
                hn::Store(hn::NegMulAdd(s, im, hn::MulAdd(c, re, hn::Load(d, out_re))), d, out_re);
                hn::Store(hn::MulAdd(s, re, hn::MulAdd(c, im, hn::Load(d, out_im))), d, out_im);
            }
        }
        total_re = hn::Add(total_re, sum_re);
        total_im = hn::Add(total_im, sum_im);
    }
    return {hn::GetLane(hn::SumOfLanes(d, total_re)), hn::GetLane(hn::SumOfLanes(d, total_im))};
}

template <class Real, std::size_t Parts>
void sum_tile(const Block<Real>& rows, const Block<Real>& columns, TileSums& sums) {
    sums.columns = {};
    for (std::size_t first = 0; first < block_points; first += run_length) {
        alignas(64) Sums<Real, Parts> column_sums{};
        for (std::size_t row = first; row < first + run_length; ++row) {
            const std::array<Real, 2> row_sum = sum_row<Real, Parts>(rows, row, columns, column_sums);
            for (std::size_t part = 0; part < Parts; ++part) sums.rows[part][row] = static_cast<float>(row_sum[part]);
        }
        for (std::size_t part = 0; part < Parts; ++part) {
            for (std::size_t j = 0; j < block_points; ++j) {
                sums.columns[part][j] += static_cast<float>(column_sums[part][j]);
            }
        }
    }
}

void distance_tile(const Block<float>& rows, const Block<float>& columns, TileSums& sums) {
    sum_tile<float, 1>(rows, columns, sums);
}

void wave_tile(const Block<float>& rows, const Block<float>& columns, TileSums& sums) {
    sum_tile<float, 2>(rows, columns, sums);
}

void double_wave_tile(const Block<double>& rows, const Block<double>& columns, TileSums& sums) {
    sum_tile<double, 2>(rows, columns, sums);
}

}  // namespace holdfast::kernels::pairsum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace holdfast::kernels::pairsum {

HWY_EXPORT(distance_tile);
HWY_EXPORT(wave_tile);
HWY_EXPORT(double_wave_tile);

void sum_distance_tile(const Block<float>& rows, const Block<float>& columns, TileSums& sums) {
    HWY_DYNAMIC_DISPATCH(distance_tile)(rows, columns, sums);
}

void sum_wave_tile(const Block<float>& rows, const Block<float>& columns, TileSums& sums) {
    HWY_DYNAMIC_DISPATCH(wave_tile)(rows, columns, sums);
}

void sum_wave_tile(const Block<double>& rows, const Block<double>& columns, TileSums& sums) {
    HWY_DYNAMIC_DISPATCH(double_wave_tile)(rows, columns, sums);
}

}  // namespace holdfast::kernels::pairsum
#endif
