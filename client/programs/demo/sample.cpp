#include "client/programs/demo/sample.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <random>

#include "api/base/text.h"

namespace holdfast::demo {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view npy_magic{"\x93NUMPY\x01\x00", 8};
constexpr std::size_t npy_header_bytes = 128;
constexpr std::size_t terms_to_check = 60'000'000;  // about two seconds

using Sum = std::array<float, 2>;

double error_of_row(const std::vector<Point>& points, std::size_t row, const Sum& sum) {
    const Point& at = points[row];
    double real = 0;
    double imaginary = 0;
    double magnitudes = 0;
    for (const Point& from : points) {
        const double x = double{at.x} - from.x;
        const double y = double{at.y} - from.y;
        const double z = double{at.z} - from.z;
        const double phase = wave_number * std::sqrt(x * x + y * y + z * z);
        real += std::cos(phase) * from.b;
        imaginary += std::sin(phase) * from.b;
        magnitudes += std::abs(from.b);
    }
    return std::hypot(sum[0] - real, sum[1] - imaginary) / magnitudes;
}

}  // namespace

std::vector<Point> sample_points(std::size_t count) {
    std::mt19937 generator(static_cast<std::uint32_t>(count));
    std::uniform_real_distribution<float> unit;
    std::vector<Point> points(count);
    for (Point& point : points) point = {unit(generator), unit(generator), unit(generator), unit(generator)};
    return points;
}

std::string as_npy(const std::vector<Point>& points) {
    std::string bytes(npy_magic);
    bytes += {static_cast<char>(npy_header_bytes - npy_magic.size() - 2), '\0'};
    bytes += fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, 4), }}", points.size());
    bytes.resize(npy_header_bytes - 1, ' ');
    bytes += '\n';
    return bytes.append(reinterpret_cast<const char*>(points.data()), points.size() * sizeof(Point));
}

Result<Accuracy> check_sums(const std::vector<Point>& points, std::string_view npy) {
    const std::size_t data_bytes = points.size() * sizeof(Sum);
    const std::string_view header = npy.substr(0, npy.size() - std::min(npy.size(), data_bytes));
    if (!header.starts_with(npy_magic) || !header.ends_with('\n') || !contains(header, "'<c8'") ||
        !contains(header, fmt::format("({},)", points.size()))) {
        return fail("the output is not a .npy file of {} complex numbers", points.size());
    }
    Accuracy accuracy{std::min(std::clamp<std::size_t>(terms_to_check / points.size(), 16, 256), points.size())};
    for (std::size_t i = 0; i < accuracy.rows; ++i) {
        const std::size_t row = i * (points.size() - 1) / std::max<std::size_t>(accuracy.rows - 1, 1);
        Sum sum{};
        std::memcpy(sum.data(), npy.data() + header.size() + row * sizeof sum, sizeof sum);
        const double error = error_of_row(points, row, sum);
        if (!(error <= tolerance))
            return fail("row {} is off by {:.1e} of its terms, and {:.0e} is allowed", row, error, tolerance);
        accuracy.worst_error = std::max(accuracy.worst_error, error);
    }
    return accuracy;
}

}  // namespace holdfast::demo
