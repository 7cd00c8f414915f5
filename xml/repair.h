// Turns any text into XML that pugixml accepts, and remembers where each element came from.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "xml/reader.h"

namespace holdfast::xml {

struct Token {
    enum class Kind : std::uint8_t { text, opaque_text, cdata, open, close, empty, broken_comment };

    Kind kind = Kind::text;
    bool lacks_bracket = false;  // a closing tag without its >
    bool paired = false;         // a tag that has a partner of the same name
    bool spare_follows = false;  // the next tag of this name is a closing tag without a partner
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
    std::string_view name;
};

bool is_name_character(char character);

// Cuts a document into tags and text, and pairs the tags by name. Comments and declarations give no token.
std::vector<Token> tokenize(std::string_view source, const Options& options);

// An element's place in the source.
struct Span {
    std::uint32_t name_offset = 0;  // of its name in the repaired text
    std::uint32_t name_length = 0;
    std::uint32_t after = 0;        // the index of the first span that is not inside it
    std::uint32_t child_marks = 0;  // of its children's names, so that most that are absent need no search
    std::uint32_t begin = 0;
    std::uint32_t inner_begin = 0;
    std::uint32_t inner_end = 0;
    std::uint32_t end = 0;
    std::uint8_t depth = 0;
    bool closed = false;
    bool self_closing = false;
};

inline std::uint32_t mark_of(std::string_view name) {
    if (name.empty()) return 0;
    const auto byte = [&](std::size_t index) -> std::size_t { return static_cast<unsigned char>(name[index]); };
    return 1U << (name.size() + byte(0) * 5U + byte(name.size() / 2) * 3U + byte(name.size() - 1)) % 32;
}

class Lines {
public:
    Lines() = default;
    explicit Lines(std::string_view source);

    int number(std::size_t offset) const;
    std::size_t column(std::size_t offset) const;

private:
    std::vector<std::uint32_t> starts_{0};
};

struct Repaired {
    std::string text;         // inside one added element
    std::vector<Span> spans;  // in the order of the opening tags, the added one first
    std::vector<Repair> repairs;
    Lines lines;
};

tl::expected<Repaired, Error> repair(std::string_view source, const Options& options);

}  // namespace holdfast::xml
