#include "kernels/lucas/tables.h"

#include <cmath>
#include <numbers>

namespace holdfast::kernels::lucas {
namespace {

// exp(-2 pi i power / order)
std::complex<double> root(std::uint64_t power, std::uint64_t order) {
    const long double angle = -2 * std::numbers::pi_v<long double> * static_cast<long double>(power % order) / order;
    return {static_cast<double>(std::cos(angle)), static_cast<double>(std::sin(angle))};
}

std::uint32_t phase_of(std::uint64_t word, std::uint32_t exponent, std::uint32_t length) {
    return static_cast<std::uint32_t>((length - word * exponent % length) % length);
}

}  // namespace

Twiddles column_twiddles(const Shape& shape) {
    const ColumnKernel& columns = shape.columns;
    Twiddles table;
    for (std::uint64_t q = 0; q < columns.points; ++q) {
        for (unsigned k = 0; k < columns.first * columns.second; ++k) table.push_back(root(q * k, columns.height()));
    }
    for (std::uint64_t q = 0; q < columns.second; ++q) {
        for (unsigned k = 0; k < columns.first; ++k) table.push_back(root(q * k * columns.points, columns.height()));
    }
    return table;
}

Twiddles own_row_twiddles(const Shape& shape) {
    const RowKernel& rows = shape.rows;
    const std::uint64_t order = shape.length() / 2;
    Twiddles table;
    for (std::uint64_t k = 0; k < shape.row_pairs(); ++k) {
        for (unsigned q = 0; q < rows.first; ++q) table.push_back(root(k * q * rows.points * rows.last(), order));
        for (unsigned q = 1; q < rows.points; ++q) {
            for (std::uint64_t digit = 0; digit < rows.first; ++digit) {
                table.push_back(root((k + digit * shape.columns.height()) * q * rows.last(), order));
            }
        }
        for (unsigned q = 0; q < rows.last(); ++q) table.push_back(root(k * q, order));
    }
    return table;
}

Twiddles common_row_twiddles(const Shape& shape) {
    const RowKernel& rows = shape.rows;
    Twiddles table;
    for (std::uint64_t q = 0; q < rows.last(); ++q) {
        for (unsigned thread = 0; thread < rows.first * rows.points; ++thread) {
            table.push_back(root(q * (thread / rows.points + thread % rows.points * rows.first), rows.width()));
        }
    }
    return table;
}

std::vector<double> weights(const Shape& shape, std::uint32_t exponent) {
    const std::uint32_t length = shape.length();
    std::vector<double> table;
    const auto add = [&](unsigned count, std::uint64_t words_apart, int sign, long double factor) {
        for (unsigned i = 0; i < count; ++i) {
            const long double phase = phase_of(i * words_apart, exponent, length);
            table.push_back(static_cast<double>(factor * std::exp2(sign * phase / length)));
        }
    };
    add(shape.columns.height(), shape.row_words(), 1, 1);
    add(shape.columns.height(), shape.row_words(), -1, 1);
    add(shape.row_words(), 1, 1, 1);
    add(shape.row_words(), 1, -1, 2.0L / length);
    return table;
}

std::vector<std::uint32_t> column_phases(const Shape& shape, std::uint32_t exponent) {
    std::vector<std::uint32_t> phases(shape.row_words() + 1);
    for (std::size_t i = 0; i < phases.size(); ++i) {
        const std::uint64_t phase = phase_of(i, exponent, shape.length());
        phases[i] = static_cast<std::uint32_t>((phase << 31) / shape.length());
    }
    return phases;
}

}  // namespace holdfast::kernels::lucas
