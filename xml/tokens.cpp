// Cuts a document into tags and text, in time proportional to its length whatever it holds.
#include <algorithm>
#include <array>
#include <unordered_map>

#include "xml/repair.h"
#include "xml/spaces.h"

namespace holdfast::xml {
namespace {

using Kind = Token::Kind;

constexpr bool starts_name(char character) {
    return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') || character == '_';
}

constexpr auto name_characters = [] {
    std::array<bool, 256> table{};
    for (char each = 0; each < 127; ++each)
        table[each] = starts_name(each) || (each >= '0' && each <= '9') || each == '-' || each == '.' || each == ':';
    return table;
}();

// Finds a fixed text from positions that only grow, without reading anything twice.
class Finder {
public:
    Finder(std::string_view source, std::string wanted) : source_(source), wanted_(std::move(wanted)) {}

    std::size_t from(std::size_t position) {
        if (found_ <= position) found_ = source_.find(wanted_, position);
        return found_;
    }

private:
    std::string_view source_;
    std::string wanted_;
    std::size_t found_ = 0;
};

class Tokenizer {
public:
    Tokenizer(std::string_view source, const Options& options)
        : source_(source), options_(options), comment_end_(source, "-->"), cdata_end_(source, "]]>") {
        for (const std::string_view name : options.opaque) {
            opaque_ends_.emplace_back(source, "</" + std::string(name) + ">");
        }
    }

    std::vector<Token> run() && {
        tokens_.reserve(
            std::min<std::size_t>(2 * std::count(source_.begin(), source_.end(), '<') + 1, source_.size() / 4));
        std::size_t at = 0;
        while ((at = source_.find('<', at)) != std::string_view::npos) at = markup(at) ? text_begin_ : at + 1;
        skip(source_.size(), source_.size());
        return std::move(tokens_);
    }

private:
    void add(Kind kind, std::size_t begin, std::size_t end, std::string_view name = {}) {
        tokens_.push_back({.kind = kind,
                           .begin = static_cast<std::uint32_t>(begin),
                           .end = static_cast<std::uint32_t>(end),
                           .name = name});
    }

    // Ends the text in hand at `begin`; the next starts at `end`.
    bool skip(std::size_t begin, std::size_t end) {
        if (begin > text_begin_) add(opaque_end_ ? Kind::opaque_text : Kind::text, text_begin_, begin);
        text_begin_ = end;
        return true;
    }

    bool take(Kind kind, std::size_t begin, std::size_t end, std::string_view name = {}) {
        skip(begin, end);
        add(kind, begin, end, name);
        return true;
    }

    // Consumes what starts at a <, or returns false if that is text.
    bool markup(std::size_t at) {
        const std::string_view rest = source_.substr(at);
        if (rest.starts_with("<![CDATA[")) {
            const std::size_t end = cdata_end_.from(at + 9);
            return end != std::string_view::npos && take(Kind::cdata, at, end + 3);
        }
        if (opaque_end_) {
            if (at != opaque_end_->from(at)) return false;
            skip(at, at);
            opaque_end_ = nullptr;
        }
        if (rest.starts_with("</")) return closing_tag(at);
        if (rest.starts_with("<!--")) {
            const std::size_t end = comment_end_.from(at + 4);
            if (end != std::string_view::npos) return skip(at, end + 3);
            return take(Kind::broken_comment, at, std::min(source_.find_first_of("\r\n", at), source_.size()));
        }
        if (rest.starts_with("<?") || rest.starts_with("<!")) {
            const std::size_t end = next_bracket(at + 1);
            return end < source_.size() && source_[end] == '>' && skip(at, end + 1);
        }
        return opening_tag(at);
    }

    std::size_t next_bracket(std::size_t at) const {
        while (at < source_.size() && source_[at] != '<' && source_[at] != '>') ++at;
        return at;
    }

    std::size_t after_space(std::size_t at) const {
        if (at < source_.size() && static_cast<signed char>(source_[at]) > ' ') return at;
        while (const std::size_t length = space_length(source_.substr(at))) at += length;
        return at;
    }

    std::string_view name_at(std::size_t begin) const {
        if (begin >= source_.size() || !starts_name(source_[begin])) return {};
        std::size_t end = begin;
        while (end < source_.size() && name_characters[static_cast<unsigned char>(source_[end])]) ++end;
        return source_.substr(begin, end - begin);
    }

    bool closing_tag(std::size_t at) {
        const std::size_t name_begin = after_space(at + 2);
        const std::string_view name = name_at(name_begin);
        const std::size_t end = after_space(name_begin + name.size());
        if (name.empty() || end == source_.size()) return false;
        if (source_[end] == '>') return take(Kind::close, at, end + 1, name);
        if (source_[end] != '<') return false;
        take(Kind::close, at, name_begin + name.size(), name);
        tokens_.back().lacks_bracket = true;
        return true;
    }

    // The > that ends a tag, passing over any in quoted values.
    std::size_t tag_end(std::size_t at) const {
        char quote = 0;
        std::size_t first = std::string_view::npos;
        for (; at < source_.size() && source_[at] != '<'; ++at) {
            const char character = source_[at];
            if (character == '>' && !quote) return at;
            if (character == '>') first = std::min(first, at);
            if (character == quote) {
                quote = 0;
            } else if (!quote && (character == '"' || character == '\'')) {
                quote = character;
            }
        }
        return first;
    }

    bool opening_tag(std::size_t at) {
        const std::string_view name = name_at(at + 1);
        const std::size_t after = at + 1 + name.size();
        if (name.empty() || after == source_.size()) return false;
        if (source_[after] != '>' && source_[after] != '/' && !space_length(source_.substr(after))) return false;
        const std::size_t end = tag_end(after);
        if (end == std::string_view::npos) return false;
        if (source_[end - 1] == '/') return take(Kind::empty, at, end + 1, name);
        take(Kind::open, at, end + 1, name);
        const auto opaque = std::find(options_.opaque.begin(), options_.opaque.end(), name);
        if (opaque != options_.opaque.end()) {
            Finder& finder = opaque_ends_[opaque - options_.opaque.begin()];
            if (finder.from(end + 1) != std::string_view::npos) opaque_end_ = &finder;
        }
        return true;
    }

    std::string_view source_;
    const Options& options_;
    Finder comment_end_;
    Finder cdata_end_;
    std::vector<Finder> opaque_ends_;
    Finder* opaque_end_ = nullptr;  // set inside an opaque element
    std::size_t text_begin_ = 0;
    std::vector<Token> tokens_;
};

bool is_well_nested(const std::vector<Token>& tokens) {
    std::vector<std::string_view> open;
    for (const Token& token : tokens) {
        if (token.kind == Kind::open) open.push_back(token.name);
        if (open.size() > max_depth) return false;
        if (token.kind != Kind::close) continue;
        if (open.empty() || open.back() != token.name) return false;
        open.pop_back();
    }
    return open.empty();
}

// Knowing which tags have no partner anywhere lets the repairer leave all others alone.
void pair_tags(std::vector<Token>& tokens) {
    if (is_well_nested(tokens)) {
        for (Token& token : tokens) token.paired = token.kind == Kind::open || token.kind == Kind::close;
        return;
    }
    struct Seen {
        std::vector<Token*> open;
        Token* last = nullptr;
    };
    std::unordered_map<std::string_view, Seen> names;
    for (Token& token : tokens) {
        if (token.kind != Kind::open && token.kind != Kind::close) continue;
        Seen& seen = names[token.name];
        if (token.kind == Kind::open) {
            seen.open.push_back(&token);
        } else if (!seen.open.empty()) {
            token.paired = seen.open.back()->paired = true;
            seen.open.pop_back();
        } else if (seen.last) {
            seen.last->spare_follows = true;
        }
        seen.last = &token;
    }
}

}  // namespace

bool is_name_character(char character) {
    return name_characters[static_cast<unsigned char>(character)];
}

std::vector<Token> tokenize(std::string_view source, const Options& options) {
    std::vector<Token> tokens = Tokenizer(source, options).run();
    pair_tags(tokens);
    return tokens;
}

}  // namespace holdfast::xml
