// pugixml tells a file's encoding, and iconv converts it.
#include <iconv.h>

#include <algorithm>
#include <cstdint>
#include <pugixml.hpp>

#include "api/base/text.h"

namespace holdfast {
namespace {

// A unit that is not in the encoding becomes a byte that is not UTF-8, which harms only the value that it is in.
std::string convert(std::string_view bytes, const char* encoding, std::size_t unit_bytes) {
    const iconv_t converter = iconv_open("UTF-8", encoding);
    if (reinterpret_cast<std::intptr_t>(converter) == -1) return std::string(bytes);
    std::string text(4 * bytes.size(), '\0');
    char* in = const_cast<char*>(bytes.data());
    char* out = text.data();
    std::size_t in_left = bytes.size();
    std::size_t out_left = text.size();
    while (iconv(converter, &in, &in_left, &out, &out_left) == SIZE_MAX && in_left >= unit_bytes && out_left > 0) {
        in += unit_bytes;
        in_left -= unit_bytes;
        *out++ = '\xFF';
        --out_left;
    }
    iconv_close(converter);
    text.resize(text.size() - out_left);
    return text;
}

}  // namespace

std::string decode_text(std::string_view bytes) {
    pugi::xml_document head;
    const pugi::xml_encoding found =
        head.load_buffer(bytes.data(), std::min<std::size_t>(bytes.size(), 256), pugi::parse_declaration).encoding;
    const std::string declared = head.child("xml").attribute("encoding").value();
    // If a declaration can be read byte by byte, the file is not in the UTF-16 that it may claim.
    const bool is_code_page = bytes.starts_with("<?xml") && !declared.empty() && !to_lower(declared).starts_with('u');
    std::string text = found == pugi::encoding_utf16_le   ? convert(bytes, "UTF-16LE", 2)
                       : found == pugi::encoding_utf16_be ? convert(bytes, "UTF-16BE", 2)
                       : is_code_page                     ? convert(bytes, declared.c_str(), 1)
                                                          : std::string(bytes);
    if (text.starts_with("\uFEFF")) text.erase(0, 3);
    const std::size_t name = text.find(declared, text.find("encoding"));
    if (name != std::string::npos && !declared.empty() && to_lower(declared) != "utf-8")
        text.replace(name, declared.size(), "UTF-8");
    return text;
}

}  // namespace holdfast
