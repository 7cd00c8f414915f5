// Writes BOINC's dialect.
#include "xml/writer.h"

#include <utf8.h>

#include <algorithm>
#include <array>
#include <cassert>
#include <charconv>
#include <cmath>
#include <utility>

namespace holdfast::xml {
namespace {

constexpr std::size_t piece_bytes = std::size_t{128} << 10;

enum class Place { line, attribute, lines, unescaped };

bool is_ordinary(char character) {
    return static_cast<signed char>(character) >= ' ' && character != '<' && character != '>' && character != '&' &&
           character != '"';
}

// For what no XML document can hold. BOINC reads the references back as the same bytes.
void append_illegal(std::string& out, std::string_view bytes, Place place) {
    if (place == Place::unescaped) {
        out += "\uFFFD";
        return;
    }
    for (const unsigned char byte : bytes) out += "&#" + std::to_string(byte) + ';';
}

void append_byte(std::string& out, char byte, Place place) {
    const bool line_end = byte == '\n' || byte == '\r';
    const bool escapes = place != Place::unescaped;
    if (static_cast<unsigned char>(byte) < ' ' && byte != '\t' && !line_end) {
        out += "\uFFFD";
    } else if (escapes && line_end && place != Place::lines) {
        out += byte == '\n' ? "&#10;" : "&#13;";
    } else if (escapes && (byte == '<' || byte == '>' || byte == '&' || (byte == '"' && place == Place::attribute))) {
        out += byte == '<' ? "&lt;" : byte == '>' ? "&gt;" : byte == '&' ? "&amp;" : "&quot;";
    } else {
        out += byte;
    }
}

void append_text(std::string& out, std::string_view rest, Place place) {
    while (!rest.empty()) {
        const std::string_view valid = rest.substr(0, utf8::find_invalid(rest));
        for (std::size_t at = 0; at < valid.size(); ++at) {
            const std::string_view three = valid.substr(at, 3);
            if (three == "\xEF\xBF\xBE" || three == "\xEF\xBF\xBF") {  // U+FFFE and U+FFFF
                append_illegal(out, three, place);
                at += 2;
            } else {
                append_byte(out, valid[at], place);
            }
        }
        rest.remove_prefix(valid.size());
        if (rest.empty()) return;
        append_illegal(out, rest.substr(0, 1), place);
        rest.remove_prefix(1);
    }
}

}  // namespace

void Writer::start_tag(std::string_view name) {
    out_ += '<';
    out_ += name;
    out_ += '>';
}

void Writer::start_tag(std::string_view name, std::string_view attribute, std::string_view value) {
    out_.append("<").append(name).append(" ").append(attribute).append("=\"");
    append_text(out_, value, Place::attribute);
    out_ += "\">";
}

void Writer::end_tag(std::string_view name) {
    out_ += '<';
    out_ += '/';
    out_ += name;
    out_ += '>';
    out_ += '\n';
}

void Writer::plain(std::string_view name, std::string_view value) {
    const std::size_t before = out_.size();
    out_.resize(before + 2 * name.size() + value.size() + std::string_view("<></>\n").size());
    char* end = out_.data() + before;
    const auto put = [&](std::string_view part) { end = std::copy(part.begin(), part.end(), end); };
    put("<");
    put(name);
    put(">");
    put(value);
    put("</");
    put(name);
    put(">\n");
}

void Writer::open(std::string_view name) {
    start_tag(name);
    out_ += '\n';
    open_.emplace_back(name);
}

void Writer::open(std::string_view name, std::string_view attribute, std::string_view value) {
    start_tag(name, attribute, value);
    out_ += '\n';
    open_.emplace_back(name);
}

void Writer::close() {
    assert(!open_.empty());
    end_tag(open_.back());
    open_.pop_back();
    if (!outlet_ || out_.size() < piece_bytes) return;
    outlet_(out_);
    out_.clear();
}

void Writer::text(std::string_view name, std::string_view value) {
    if (std::all_of(value.begin(), value.end(), [](char each) { return is_ordinary(each); })) return plain(name, value);
    start_tag(name);
    append_text(out_, value, Place::line);
    end_tag(name);
}

void Writer::text(std::string_view name, std::string_view attribute, std::string_view attribute_value,
                  std::string_view value) {
    start_tag(name, attribute, attribute_value);
    append_text(out_, value, Place::line);
    end_tag(name);
}

void Writer::integer(std::string_view name, std::int64_t value) {
    std::array<char, 24> digits;
    plain(name, {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr});
}

void Writer::real(std::string_view name, double value) {
    if (!std::isfinite(value)) value = 0;
    std::array<char, 320> digits;  // the largest double has 309 before the point
    char* const limit = digits.data() + digits.size();
    char* end = nullptr;
    if (std::abs(value) < 0x1p62 && value == static_cast<double>(static_cast<std::int64_t>(value))) {
        end = std::to_chars(digits.data(), limit, static_cast<std::int64_t>(value)).ptr;
        end = std::copy_n(".000000", 7, end);
    } else {
        end = std::to_chars(digits.data(), limit, value, std::chars_format::fixed, 6).ptr;
    }
    plain(name, {digits.data(), end});
}

void Writer::boolean(std::string_view name, bool value) {
    plain(name, value ? "1" : "0");
}

void Writer::flag(std::string_view name, bool present) {
    if (present) out_.append("<").append(name).append("/>\n");
}

void Writer::lines(std::string_view name, std::string_view value) {
    start_tag(name);
    out_ += '\n';
    append_text(out_, value, Place::lines);
    if (!out_.ends_with('\n')) out_ += '\n';
    end_tag(name);
}

void Writer::raw(std::string_view markup) {
    out_ += markup;
    if (!markup.empty() && !markup.ends_with('\n')) out_ += '\n';
}

std::string Writer::take() {
    while (!open_.empty()) close();
    return std::exchange(out_, {});
}

std::string escape(std::string_view text) {
    std::string out;
    append_text(out, text, Place::line);
    return out;
}

std::string legal_characters(std::string_view text) {
    std::string out;
    append_text(out, text, Place::unescaped);
    return out;
}

}  // namespace holdfast::xml
