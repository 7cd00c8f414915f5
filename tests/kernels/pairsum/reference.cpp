#include "tests/kernels/pairsum/reference.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <random>

#include "kernels/cpu/workers.h"

namespace holdfast::test {
namespace {

using Complex = std::complex<double>;

double row_error(const std::vector<Point>& points, std::size_t row, bool wave, double k, Complex result) {
    Complex sum;
    double magnitudes = 0;
    for (const Point& other : points) {
        const double x = points[row].place[0] - other.place[0];
        const double y = points[row].place[1] - other.place[1];
        const double z = points[row].place[2] - other.place[2];
        const double kr = k * std::sqrt(x * x + y * y + z * z);
        const Complex term = (wave ? std::polar(1.0, kr) : kr) * Complex(other.weight[0], other.weight[1]);
        sum += term;
        magnitudes += std::sqrt(std::norm(term));
    }
    const double error = std::abs(result - sum);
    if (std::isnan(error)) return INFINITY;
    return error > 0 ? error / magnitudes : 0;
}

}  // namespace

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
    if (results.size() != points.size() * parts_of(interaction)) return INFINITY;
    std::vector<double> errors(std::min(rows, points.size()));
    kernels::Workers(kernels::usable_processors()).for_each(errors.size(), [&](std::size_t sample) {
        const std::size_t i = sampled_row(sample, errors.size(), points.size());
        const bool wave = interaction == Interaction::wave;
        errors[sample] = row_error(points, i, wave, k, wave ? Complex(results[2 * i], results[2 * i + 1]) : results[i]);
    });
    return errors.empty() ? 0 : *std::max_element(errors.begin(), errors.end());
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
