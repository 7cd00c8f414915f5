// Character encodings and kinds of space.
#include "xml/encoding.h"

namespace holdfast::xml {
namespace {

unsigned byte_at(std::string_view text, std::size_t index) {
    return index < text.size() ? static_cast<unsigned char>(text[index]) : 0U;
}

std::string from_utf16(std::string_view bytes, bool big_endian) {
    const auto unit = [&](std::size_t at) -> char32_t {
        return byte_at(bytes, at + (big_endian ? 0 : 1)) << 8 | byte_at(bytes, at + (big_endian ? 1 : 0));
    };
    std::string out;
    for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
        char32_t code = unit(at);
        if ((code & 0xFC00) == 0xD800 && (unit(at + 2) & 0xFC00) == 0xDC00) {
            at += 2;
            code = 0x10000 + ((code & 0x3FF) << 10) + (unit(at) & 0x3FF);
        } else if ((code & 0xF800) == 0xD800) {
            code = 0xFFFD;
        }
        append_utf8(out, code);
    }
    return out;
}

}  // namespace

std::string from_any_encoding(std::string_view bytes) {
    if (bytes.starts_with("\xEF\xBB\xBF")) return std::string(bytes.substr(3));
    if (bytes.starts_with("\xFF\xFE")) return from_utf16(bytes.substr(2), false);
    if (bytes.starts_with("\xFE\xFF")) return from_utf16(bytes.substr(2), true);
    // Without a mark, UTF-16 shows by a NUL in every other byte of its first, ASCII, characters.
    if (bytes.size() >= 4) {
        if (bytes[0] && !bytes[1] && bytes[2] && !bytes[3]) return from_utf16(bytes, false);
        if (!bytes[0] && bytes[1] && !bytes[2] && bytes[3]) return from_utf16(bytes, true);
    }
    return std::string(bytes);
}

std::size_t utf8_length(std::string_view text) {
    const unsigned first = byte_at(text, 0);
    if (first < 0x80) return text.empty() ? 0 : 1;
    if (first < 0xC2 || first > 0xF4) return 0;
    const std::size_t length = first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4;
    for (std::size_t index = 1; index < length; ++index) {
        if ((byte_at(text, index) & 0xC0) != 0x80) return 0;
    }
    const unsigned second = byte_at(text, 1);
    const bool overlong = (first == 0xE0 && second < 0xA0) || (first == 0xF0 && second < 0x90);
    const bool out_of_range = (first == 0xED && second > 0x9F) || (first == 0xF4 && second > 0x8F);
    return overlong || out_of_range ? 0 : length;
}

void append_utf8(std::string& out, char32_t code) {
    if (code < 0x80) {
        out += static_cast<char>(code);
        return;
    }
    const int following = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    out += static_cast<char>((0xFF80U >> following & 0xFF) | code >> (6 * following));
    for (int index = following - 1; index >= 0; --index) out += static_cast<char>(0x80 | (code >> (6 * index) & 0x3F));
}

std::size_t space_length(std::string_view text) {
    const unsigned first = byte_at(text, 0);
    if (first < 0x80) return first == ' ' || (first >= '\t' && first <= '\r') ? 1 : 0;
    if (text.starts_with("\u00A0")) return 2;
    const unsigned third = byte_at(text, 2);
    if (text.starts_with("\xE2\x80") && third >= 0x80 && third <= 0x8B) return 3;  // U+2000 to U+200B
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
