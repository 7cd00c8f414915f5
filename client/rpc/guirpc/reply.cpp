// Pieces of replies.
#include "client/rpc/guirpc/operations.h"

namespace holdfast::guirpc {

void write_truncated(xml::Writer& out, std::string_view name, std::string_view text) {
    constexpr std::size_t max_bytes = 232;
    constexpr std::size_t worst_growth = 6;  // "&#255;"
    if (text.size() * worst_growth <= max_bytes || xml::escape(text).size() <= max_bytes) return out.text(name, text);
    std::size_t size = std::min(text.size() - 1, max_bytes);
    const auto inside_character = [&] { return (text[size] & 0xC0) == 0x80; };
    while (size > 0 && (inside_character() || xml::escape(text.substr(0, size)).size() > max_bytes - 3)) --size;
    out.text(name, std::string(text.substr(0, size)) + "...");
}

double future_time(const Now& now, MonoTime time) {
    return time > now.mono ? unix_seconds(now.to_wall(time)) : 0;
}

void write_wait(xml::Writer& out, std::string_view name, const Now& now, MonoTime until) {
    if (until > now.mono) out.real(name, (until - now.mono).count());
}

void write_error(xml::Writer& out, std::string_view message) {
    write_truncated(out, "error", message);
}

void write_outcome(xml::Writer& out, const Status& status) {
    if (!status) return write_error(out, status.error().message);
    out.flag("success");
}

}  // namespace holdfast::guirpc
