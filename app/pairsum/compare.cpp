// Decides whether two results of a work unit agree.
#include <algorithm>
#include <cmath>

#include "app/pairsum/work_units.h"

namespace holdfast::pairsum {
namespace {

using kernels::pairsum::block_points;
using kernels::pairsum::Form;

constexpr double accuracy = 1e-5;            // relative to the sum of the terms' magnitudes
constexpr double radians_at_accuracy = 9.0;  // from the centre; past this, single precision loses in proportion

double distance_from_centre(const Point& point) {
    return std::hypot(point.place[0], point.place[1], point.place[2]);
}

struct Mass {
    double weight = 0;
    double moment = 0;  // about the centre

    void add(const Mass& other) {
        weight += other.weight;
        moment += other.moment;
    }
};

// For each block, the mass of the points that these tiles pair it with.
std::vector<Mass> partners_of(const Problem& problem, TileRange tiles) {
    std::vector<Mass> own(problem.blocks());
    for (std::size_t i = 0; i < problem.points.size(); ++i) {
        const Point& point = problem.points[i];
        const double weight = std::hypot(point.weight[0], point.weight[1]);
        own[i / block_points].add({weight, weight * distance_from_centre(point)});
    }
    std::vector<Mass> partners(own.size());
    for (std::uint64_t number = tiles.first; number < tiles.first + tiles.count; ++number) {
        const auto [row, column] = kernels::pairsum::tile_at(number, own.size());
        partners[row].add(own[column]);
        if (column != row) partners[column].add(own[row]);
    }
    return partners;
}

// A bound on the sum of the magnitudes of one point's terms. It comes from the input, so no result can widen it.
double magnitudes_of(const Problem& problem, const Point& point, const Mass& partners) {
    const double sum = problem.form == Form::distance ? distance_from_centre(point) * partners.weight + partners.moment
                                                      : partners.weight;
    return sum * std::abs(problem.scale[0]);
}

}  // namespace

Status compare(const Job& job, Part part, const Path& one, const Path& other) {
    auto points = read_points(job, job.points);
    if (!points) return fail(points);
    const std::string identity = identity_of(identity_of(job, *points), part);
    const auto problem = prepare(job, std::move(*points));
    if (!problem) return fail(problem);

    std::vector<double> first(problem->points.size() * problem->parts());
    std::vector<double> second(first.size());
    if (Status read = add_share(one / job.out, identity, first); !read) return read;
    if (Status read = add_share(other / job.out, identity, second); !read) return read;

    const bool coarse = job.precision == Precision::single && problem->form == Form::wave;
    const double tolerance = 2 * accuracy * (coarse ? std::max(1.0, problem->radius / radians_at_accuracy) : 1);
    const std::vector<Mass> partners = partners_of(*problem, tiles_of(part, problem->points.size()));
    for (std::size_t i = 0; i < first.size(); ++i) {
        const std::size_t point = i / problem->parts();
        const double magnitudes = magnitudes_of(*problem, problem->points[point], partners[point / block_points]);
        for (const double value : {first[i], second[i]}) {
            if (std::abs(value) <= (1 + tolerance) * magnitudes) continue;
            return fail("a result has {} for point {}, whose terms add up to {} at most", value, point + 1, magnitudes);
        }
        if (std::abs(first[i] - second[i]) > tolerance * magnitudes) {
            return fail("the results differ at point {}: {} and {}", point + 1, first[i], second[i]);
        }
    }
    return {};
}

}  // namespace holdfast::pairsum
