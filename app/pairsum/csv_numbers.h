// Numbers as spreadsheets write them in any country.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace holdfast::pairsum {

// What a cell is worth with either decimal mark. The other mark may then part the thousands.
struct Readings {
    std::optional<double> with_point;
    std::optional<double> with_comma;

    // 1.234 and 1,234 have two values.
    bool ambiguous() const { return with_point && with_comma && *with_point != *with_comma; }
};

Readings readings_of(std::string_view cell);

bool is_not_finite(std::string_view cell);  // "nan", "-inf", "1e999"
bool resembles_number(const std::string& cell);

}  // namespace holdfast::pairsum
