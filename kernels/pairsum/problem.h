// An all-pairs sum, moved and scaled so that single precision loses as little as it can.
#pragma once

#include <array>
#include <string>
#include <tl/expected.hpp>
#include <vector>

#include "kernels/pairsum/tiles.h"

namespace holdfast::kernels::pairsum {

inline constexpr std::size_t max_points = std::size_t{1} << 28;

enum class Interaction {
    distance,  // out[i] = sum of k r[i][j] b[j]
    wave,      // out[i] = sum of exp(i k r[i][j]) b[j]
};

// Values in a weight and in a result.
constexpr std::size_t parts_of(Interaction interaction) {
    return interaction == Interaction::wave ? 2 : 1;
}

struct Point {
    std::array<double, 3> place{};
    std::array<double, 2> weight{};  // real and imaginary

    bool operator==(const Point&) const = default;
};

// How many bits a wave's phase is computed with.
enum class Precision {
    automatic,  // single wherever that is sure to stay within 1e-5
    single,
    extended,
};

enum class Form {
    distance,
    wave,         // places in radians
    wave_paired,  // places in turns, close enough together for pairs of floats
    wave_double,  // places in turns
};

struct Problem {
    Form form = Form::distance;
    std::vector<Point> points;
    double radius = 0;              // no point is further from the origin
    std::array<double, 2> scale{};  // from a total to the real or imaginary part of a result

    std::size_t parts() const { return form == Form::distance ? 1 : 2; }
    std::size_t blocks() const { return block_count(points.size()); }
    std::size_t total_count() const { return blocks() * block_points * parts(); }
};

// The points and k must be finite.
tl::expected<Problem, std::string> prepare(std::vector<Point> points, Interaction interaction, double k,
                                           Precision precision = Precision::automatic);

}  // namespace holdfast::kernels::pairsum
