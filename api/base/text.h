// Small text functions that do not depend on the locale.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace holdfast {

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);
bool contains(std::string_view text, std::string_view part);

// Keeps empty fields: "a,,b" gives three.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

// The whole text, less surrounding space, must be the number. Infinity and NaN are refused.
std::optional<std::int64_t> parse_integer(std::string_view text);
std::optional<double> parse_real(std::string_view text);

// The text of a file that a person saved, as UTF-8 without a byte-order mark. A mark, or else an XML declaration, gives
// the encoding, and the declaration then says UTF-8. All other bytes stay as they are, valid or not.
std::string decode_text(std::string_view bytes);

// Replaces each sequence that is not valid UTF-8 by U+FFFD.
std::string valid_utf8(std::string_view text);

// Foreign text made safe for one line of a terminal or log: valid UTF-8 with control characters spelt as \xNN.
std::string printable(std::string_view text);

}  // namespace holdfast
