// Character encodings and kinds of space, for the reader and the writer.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace holdfast::xml {

// Drops a byte-order mark and turns UTF-16 into UTF-8. Other bytes stay as they are.
std::string from_any_encoding(std::string_view bytes);

// The length of the UTF-8 character at the front, or 0 if there is no valid one.
std::size_t utf8_length(std::string_view text);

void append_utf8(std::string& out, char32_t code);

// The length of the space at the front, or 0. Spaces pasted from web pages count too.
std::size_t space_length(std::string_view text);

std::string_view trim_space(std::string_view text);

}  // namespace holdfast::xml
