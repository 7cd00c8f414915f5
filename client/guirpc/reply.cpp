// Pieces of replies.
#include "client/guirpc/reply.h"

namespace holdfast::guirpc {

void write_short(xml::Writer& out, std::string_view name, std::string_view text) {
    constexpr std::size_t max_bytes = 232;
    constexpr std::size_t worst_growth = 6;  // "&#255;"
    if (text.size() * worst_growth <= max_bytes || xml::escape(text).size() <= max_bytes) return out.text(name, text);
    std::size_t size = std::min(text.size() - 1, max_bytes);
    const auto inside_character = [&] { return (text[size] & 0xC0) == 0x80; };
    while (size > 0 && (inside_character() || xml::escape(text.substr(0, size)).size() > max_bytes - 3)) --size;
    out.text(name, std::string(text.substr(0, size)) + "...");
}

void write_error(xml::Writer& out, std::string_view message) {
    write_short(out, "error", message);
}

void write_outcome(xml::Writer& out, const Status& status) {
    if (!status) return write_error(out, status.error().message);
    out.flag("success");
}

}  // namespace holdfast::guirpc
