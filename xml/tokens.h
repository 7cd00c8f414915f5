// Cuts a document into tags and text, and pairs the tags by name.
#pragma once

#include <cstdint>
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

// Comments and declarations give no token.
std::vector<Token> tokenize(std::string_view source, const Options& options);

}  // namespace holdfast::xml
