#include "xml/spaces.h"

namespace holdfast::xml {

std::size_t space_length(std::string_view text) {
    const auto byte = [&](std::size_t at) { return at < text.size() ? static_cast<unsigned char>(text[at]) : 0U; };
    const unsigned first = byte(0);
    if (first < 0x80) return first == ' ' || (first >= '\t' && first <= '\r') ? 1 : 0;
    if (text.starts_with("\u00A0")) return 2;
    if (text.starts_with("\xE2\x80") && byte(2) >= 0x80 && byte(2) <= 0x8B) return 3;  // U+2000 to U+200B
    for (const std::string_view space : {"\u2028", "\u2029", "\u202F", "\u205F", "\u2060", "\u3000", "\uFEFF"}) {
        if (text.starts_with(space)) return 3;
    }
    return 0;
}

std::string_view trim_space(std::string_view text) {
    while (const std::size_t length = space_length(text)) text.remove_prefix(length);
    for (std::size_t length = 1; length <= 3 && length <= text.size();) {
        if (static_cast<signed char>(text.back()) > ' ') break;
        if (space_length(text.substr(text.size() - length)) == length) {
            text.remove_suffix(length);
            length = 1;
        } else {
            ++length;
        }
    }
    return text;
}

}  // namespace holdfast::xml
