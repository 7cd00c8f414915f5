// A point as a row of a table.
#pragma once

#include <array>
#include <string_view>

#include "kernels/pairsum/problem.h"

namespace holdfast::pairsum {

inline constexpr std::array<std::string_view, 5> column_names{"x", "y", "z", "b", "the imaginary part of b"};

inline double& column_of(kernels::pairsum::Point& point, std::size_t column) {
    return column < 3 ? point.place[column] : point.weight[column - 3];
}

inline std::string_view columns_wanted(kernels::pairsum::Interaction interaction) {
    return interaction == kernels::pairsum::Interaction::wave
               ? "the wave kernel takes 4 or 5 columns: x, y, z, b and, if you like, the imaginary part of b"
               : "the distance kernel takes 4 columns: x, y, z and b";
}

}  // namespace holdfast::pairsum
