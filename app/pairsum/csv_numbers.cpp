// Numbers as spreadsheets write them in any country.
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "api/base/text.h"
#include "app/pairsum/csv_table.h"
#include "xml/spaces.h"

namespace holdfast::pairsum {
namespace {

constexpr std::string_view digits = "0123456789";
constexpr std::size_t longest_number = 2000;  // any double can be written out in full in fewer characters

// Spells a minus as '-', and any space or apostrophe as ' '.
std::string in_ascii(std::string_view cell) {
    constexpr std::array<std::pair<std::string_view, char>, 4> signs{
        {{"\u2212", '-'}, {"\u2013", '-'}, {"\u2019", ' '}, {"'", ' '}}};
    std::string plain;
    while (!cell.empty()) {
        const auto sign = std::find_if(signs.begin(), signs.end(), [&](auto s) { return cell.starts_with(s.first); });
        const std::size_t space = xml::space_length(cell);
        plain += sign != signs.end() ? sign->second : space > 0 ? ' ' : cell.front();
        cell.remove_prefix(sign != signs.end() ? sign->first.size() : std::max<std::size_t>(space, 1));
    }
    return std::string(trim(plain));
}

// Removes thousands separators, if they are all in the right places.
bool ungroup(std::string& number, char mark) {
    const std::size_t first = number.find_first_not_of("+-");
    std::size_t at = number.find_first_not_of(digits, first);
    if (at == std::string::npos || (number[at] != mark && number[at] != ' ')) return true;
    if (at == first || at > first + 3 || number[first] == '0') return false;
    for (const char used = number[at]; at < number.size() && number[at] == used; at += 3) {
        number.erase(at, 1);
        if (std::min(number.find_first_not_of(digits, at), number.size()) != at + 3) return false;
    }
    return number.find_first_of("eE") == std::string::npos;
}

std::optional<double> read(std::string number, char decimal, char thousands) {
    if (!ungroup(number, thousands) || number.find(thousands) != std::string::npos) return {};
    std::replace(number.begin(), number.end(), decimal, '.');
    return parse_real(number);
}

}  // namespace

Readings readings_of(std::string_view cell) {
    if (cell.size() > longest_number) return {};
    const bool plain = std::all_of(cell.begin(), cell.end(), [](char c) { return c >= '+' && c <= 'z'; });
    const std::string number = plain ? std::string(cell) : in_ascii(cell);
    return {read(number, '.', ','), read(number, ',', '.')};
}

bool is_not_finite(std::string_view cell) {
    std::string number = in_ascii(cell.substr(cell.starts_with('+') ? 1 : 0));
    std::replace(number.begin(), number.end(), ',', '.');
    double value = 0;
    const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), value);
    return end == number.data() + number.size() && (error == std::errc::result_out_of_range || !std::isfinite(value));
}

bool resembles_number(const std::string& cell) {
    const Readings readings = readings_of(cell);
    return readings.with_point || readings.with_comma || is_not_finite(cell);
}

}  // namespace holdfast::pairsum
