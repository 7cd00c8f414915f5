#include "kernels/pairsum/problem.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace holdfast::kernels::pairsum {
namespace {

// In single precision a phase is off by at most 8 * 2^-24 of itself, and sines and sums add 1.4e-6.
constexpr double max_single_radians = 18;
// So few points have too few terms for errors to cancel, and take no time in any precision.
constexpr std::size_t few_points = 4096;
// The kernel on pairs of floats rounds distances below 2^22 turns.
constexpr double max_paired_turns = 1 << 20;
// Beyond this radius, rounding to double precision alone moves a phase by 1e-5.
constexpr double max_double_turns = 2e9;

double magnitude(const Point& point) {
    return std::sqrt(point.weight[0] * point.weight[0] + point.weight[1] * point.weight[1]);
}

double length(const Point& point) {
    return std::hypot(point.place[0], point.place[1], point.place[2]);
}

// A power of two by which `largest` can be divided exactly, to give a number near 2^exponent.
double unit_for(double largest, int exponent) {
    return largest > 0 ? std::ldexp(1.0, std::max(std::ilogb(largest) - exponent, -1000)) : 1;
}

double weighted_median(const std::vector<Point>& points, std::size_t axis) {
    std::vector<std::pair<double, double>> values;
    values.reserve(points.size());
    double wanted = 0;
    for (const Point& point : points) wanted += values.emplace_back(point.place[axis], magnitude(point)).second / 2;
    auto first = values.begin();
    auto last = values.end();
    while (last - first > 1) {
        const auto middle = first + (last - first) / 2;
        std::nth_element(first, middle, last);
        double below = 0;
        for (auto value = first; value != middle; ++value) below += value->second;
        if (below >= wanted) {
            last = middle;
        } else {
            wanted -= below;
            first = middle;
        }
    }
    return values.empty() ? 0 : first->first;
}

// Measured from the weighted median, rounding the places to float changes no distance sum by more than 6 * 2^-24 of
// the sum of its terms' magnitudes, however the points lie. The mean or the middle of the box has no such bound.
void centre(Problem& problem) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const double median = weighted_median(problem.points, axis);
        for (Point& point : problem.points) point.place[axis] -= median;
    }
    for (const Point& point : problem.points) {
        // Written so that the NaN of an overflow is kept.
        if (const double r = length(point); !(r <= problem.radius) && !std::isnan(problem.radius)) problem.radius = r;
    }
}

void stretch(Problem& problem, double factor) {
    for (Point& point : problem.points) {
        for (double& coordinate : point.place) coordinate *= factor;
    }
    problem.radius *= factor;
}

// Bounds the weighted mean of the distances from any one point to the others.
double reach(const Problem& problem) {
    double weights = 0;
    double moments = 0;
    for (const Point& point : problem.points) {
        weights += magnitude(point);
        moments += magnitude(point) * length(point);
    }
    return problem.radius + (weights > 0 ? moments / weights : 0);
}

}  // namespace

tl::expected<Problem, std::string> prepare(std::vector<Point> points, Interaction interaction, double k,
                                           Precision precision) {
    if (points.size() > max_points) {
        return tl::unexpected(fmt::format("there are {} points, and the most is {}", points.size(), max_points));
    }
    Problem problem{.points = std::move(points)};
    double heaviest = 0;
    for (const Point& point : problem.points) {
        heaviest = std::max({heaviest, std::abs(point.weight[0]), std::abs(point.weight[1])});
    }
    // A negative k is the complex conjugate of a positive one.
    const double weight_unit = unit_for(heaviest, 20);
    problem.scale = {weight_unit, k < 0 ? -weight_unit : weight_unit};
    for (Point& point : problem.points) {
        point.weight = {point.weight[0] / problem.scale[0], point.weight[1] / problem.scale[1]};
    }
    centre(problem);
    if (!std::isfinite(problem.radius)) return tl::unexpected<std::string>("the points are too far apart to measure");

    if (interaction == Interaction::distance) {
        const double length_unit = unit_for(problem.radius, 40);
        stretch(problem, 1 / length_unit);
        problem.scale[0] *= length_unit * k;
        return problem;
    }

    const double turns_per_length = std::abs(k) / (2 * std::numbers::pi);
    const double turns = problem.radius * turns_per_length;
    if (turns > max_double_turns) {
        return tl::unexpected(fmt::format(
            "with k = {} some points lie {:.3g} wavelengths from the middle; past {:.0g} not even double precision can "
            "tell a wave's phase",
            k, turns, max_double_turns));
    }
    if (precision == Precision::automatic) {
        const bool safe = problem.points.size() > few_points && reach(problem) * std::abs(k) <= max_single_radians;
        precision = safe ? Precision::single : Precision::extended;
    }
    problem.form = turns > max_paired_turns         ? Form::wave_double
                   : precision == Precision::single ? Form::wave
                                                    : Form::wave_paired;
    stretch(problem, problem.form == Form::wave ? std::abs(k) : turns_per_length);
    return problem;
}

}  // namespace holdfast::kernels::pairsum
