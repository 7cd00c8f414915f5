#include "tests/kernels/pairsum/reference.h"

#include <cmath>
#include <complex>
#include <random>

namespace holdfast::test {

std::vector<Point> random_points(std::size_t count, Interaction interaction, unsigned seed) {
    std::mt19937 generator(seed);
    const auto next = [&] { return static_cast<double>(generator() >> 8) * 0x1p-24; };
    std::vector<Point> points(count);
    for (Point& point : points)
        point = {{next(), next(), next()}, {next(), interaction == Interaction::wave ? next() : 0}};
    return points;
}

std::size_t sampled_row(std::size_t sample, std::size_t samples, std::size_t points) {
    return sample * (points - 1) / std::max<std::size_t>(samples - 1, 1);
}

double worst_error(const std::vector<Point>& points, Interaction interaction, double k, std::span<const float> results,
                   std::size_t rows) {
    const bool wave = interaction == Interaction::wave;
    if (results.size() != points.size() * parts_of(interaction)) return INFINITY;
    rows = std::min(rows, points.size());
    double worst = 0;
    for (std::size_t sample = 0; sample < rows; ++sample) {
        const std::size_t i = sampled_row(sample, rows, points.size());
        std::complex<double> sum;
        double magnitudes = 0;
        for (const Point& other : points) {
            const double r = std::hypot(points[i].place[0] - other.place[0], points[i].place[1] - other.place[1],
                                        points[i].place[2] - other.place[2]);
            const auto term = (wave ? std::polar(1.0, k * r) : k * r) * std::complex(other.weight[0], other.weight[1]);
            sum += term;
            magnitudes += std::sqrt(std::norm(term));
        }
        const auto result = wave ? std::complex<double>(results[2 * i], results[2 * i + 1]) : results[i];
        const double error = std::abs(result - sum);
        if (std::isnan(error)) return INFINITY;
        if (error > 0) worst = std::max(worst, error / magnitudes);
    }
    return worst;
}

std::vector<float> results_of(const kernels::pairsum::Problem& problem,
                              const std::vector<kernels::pairsum::Total>& totals) {
    std::vector<float> results(problem.points.size() * problem.parts());
    for (std::size_t i = 0; i < results.size(); ++i) {
        results[i] = static_cast<float>(totals.at(i).value() * problem.scale[i % problem.parts()]);
    }
    return results;
}

}  // namespace holdfast::test
