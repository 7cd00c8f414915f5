#include "tests/kernels/denoise/reference.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>

namespace holdfast::test {
namespace {

// One reflection at either end; what is still outside wraps round, as in OpenCV.
std::size_t mirror(int index, int size) {
    if (index >= size) index = 2 * (size - 1) - index;
    return std::abs(index) % size;
}

std::array<double, 3> mean_at(const Settings& settings, const Format& format, std::span<const std::byte> pixels, int x,
                              int y) {
    const auto value = [&](int column, int row, std::size_t channel) -> double {
        const std::size_t pixel = mirror(row, static_cast<int>(format.height)) * format.width +
                                  mirror(column, static_cast<int>(format.width));
        return sample_at(format, pixels, pixel * format.channels + channel);
    };
    const int search = static_cast<int>(settings.search);
    const int block = static_cast<int>(settings.block);
    const double h = settings.h * (format.sample_bytes == 2 ? 257 : 1);
    std::array<double, 3> sums{};
    double weights = 0;
    for (int dy = -search / 2; dy <= search / 2; ++dy) {
        for (int dx = -search / 2; dx <= search / 2; ++dx) {
            double difference = 0;
            for (int t = 0; t < block * block; ++t) {
                const int column = x + t % block - block / 2;
                const int row = y + t / block - block / 2;
                for (std::size_t c = 0; c < format.channels; ++c) {
                    difference += std::pow(value(column, row, c) - value(column + dx, row + dy, c), 2);
                }
            }
            const double weight = std::exp(-difference / h / h / (format.channels * block * block) -
                                           static_cast<double>(dx * dx + dy * dy) / (search * search));
            weights += weight;
            for (std::size_t c = 0; c < format.channels; ++c) sums[c] += weight * value(x + dx, y + dy, c);
        }
    }
    for (double& sum : sums) sum /= weights;
    return sums;
}

}  // namespace

std::vector<std::byte> noisy_picture(const Format& format, double noise, unsigned seed) {
    std::minstd_rand random(seed);
    std::vector<std::byte> pixels(format.bytes());
    const double top = format.sample_bytes == 1 ? 255 : 65535;
    for (std::size_t i = 0; i < pixels.size() / format.sample_bytes; ++i) {
        const std::size_t c = i % format.channels;
        const std::size_t x = i / format.channels % format.width;
        const std::size_t y = i / format.channels / format.width;
        const auto slope = static_cast<double>((x * (c + 1) + 2 * y + 70 * c) / 3 % 256);
        const std::size_t field = (x / 23 + y / 17) % 4;
        double level = field < 2 ? slope : field == 2 ? 255 - slope : (x + c) % 4 < 2 ? 90 : 130;
        // Three uniform numbers add up to nearly a normal one.
        for (int draw = 0; draw < 3; ++draw) level += noise * (static_cast<double>(random()) / 0x1p30 - 1);
        const auto sample = static_cast<std::uint16_t>(std::clamp(level / 255, 0.0, 1.0) * top + 0.25);
        std::memcpy(&pixels[i * format.sample_bytes], &sample, format.sample_bytes);
    }
    return pixels;
}

unsigned sample_at(const Format& format, std::span<const std::byte> pixels, std::size_t index) {
    if (format.sample_bytes == 1) return std::to_integer<unsigned>(pixels[index]);
    return std::to_integer<unsigned>(pixels[2 * index]) + 256 * std::to_integer<unsigned>(pixels[2 * index + 1]);
}

double worst_gap(const Settings& settings, const Format& format, std::span<const std::byte> pixels,
                 std::span<const std::byte> result, std::size_t pixel_count) {
    const std::size_t width = format.width;
    const std::size_t all = width * format.height;
    std::vector<std::size_t> chosen{0, width - 1, all - width, all - 1};
    std::size_t stride = std::max<std::size_t>(all / pixel_count, 1);
    while (std::gcd(stride, width) != 1) ++stride;  // so as to meet every column
    for (std::size_t pixel = stride / 2; pixel < all; pixel += stride) chosen.push_back(pixel);

    double worst = 0;
    for (const std::size_t pixel : chosen) {
        const auto mean =
            mean_at(settings, format, pixels, static_cast<int>(pixel % width), static_cast<int>(pixel / width));
        for (std::size_t c = 0; c < format.channels; ++c) {
            const double gap = std::abs(sample_at(format, result, pixel * format.channels + c) - mean[c]);
            worst = std::isnan(gap) ? HUGE_VAL : std::max(worst, gap);
        }
    }
    return worst;
}

}  // namespace holdfast::test
