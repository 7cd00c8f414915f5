// The rules of repairing. Only tags without a partner are ever read otherwise than as written.
#include "xml/repair.h"

#include <fmt/core.h>
#include <utf8.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "xml/spaces.h"

namespace holdfast::xml {
namespace {

bool is_void(std::string_view name) {
    constexpr std::array<std::string_view, 6> names{"br", "BR", "hr", "HR", "img", "IMG"};
    return std::find(names.begin(), names.end(), name) != names.end();
}

// The first line of some text, short enough for a message.
std::string excerpt(std::string_view text) {
    text = text.substr(0, 64);
    const std::string valid = utf8::replace_invalid(text.substr(0, text.find_first_of("\r\n")));
    const std::string_view start = std::string_view(valid).substr(0, 60);
    return std::string(trim_space(start.substr(0, utf8::find_invalid(start))));  // without half a character
}

// Copies the reference at the front for pugixml to decode, and returns its length, or 0 if there is none.
std::size_t copy_reference(std::string_view text, bool byte_references, std::string& out) {
    const std::size_t end = text.substr(0, 12).find(';');
    if (end == std::string_view::npos) return 0;
    const std::string_view body = text.substr(1, end - 1);
    if (body.starts_with('#')) {
        const bool hex = body.starts_with("#x");
        const std::string_view digits = body.substr(hex ? 2 : 1);
        unsigned code = 0;
        const auto [stop, error] = std::from_chars(digits.data(), digits.data() + digits.size(), code, hex ? 16 : 10);
        if (error != std::errc() || stop != digits.data() + digits.size() || code == 0 || code > 0x10FFFF) return 0;
        if (byte_references && !hex && code >= 0x80 && code <= 0xFF) {
            out += static_cast<char>(code);
            return end + 1;
        }
    } else if (body != "amp" && body != "lt" && body != "gt" && body != "quot" && body != "apos") {
        return 0;
    }
    out += text.substr(0, end + 1);
    return end + 1;
}

class Repairer {
public:
    Repairer(std::string_view source, const Options& options)
        : source_(source), byte_references_(options.byte_references), tokens_(tokenize(source, options)) {
        out_.lines = Lines(source);
        out_.text.reserve(source.size() + 16);
        out_.spans.reserve(1 + std::count_if(tokens_.begin(), tokens_.end(), [](const Token& token) {
                               return token.kind == Token::Kind::open || token.kind == Token::Kind::empty;
                           }));
    }

    tl::expected<Repaired, Error> run() && {
        const Token added{.kind = Token::Kind::open, .paired = true, .name = "top"};
        push(added);
        for (const Token& token : tokens_) {
            switch (token.kind) {
                case Token::Kind::open:
                case Token::Kind::empty: open(token); break;
                case Token::Kind::close: close(token); break;
                case Token::Kind::broken_comment:
                    note(Repair::Kind::broken_tag, token.begin, "!--",
                         "the comment has no end, so it covers only this line");
                    break;
                default: text(token); break;
            }
            if (stack_.size() > max_depth + 1) {
                return tl::unexpected(
                    Error{fmt::format("elements are nested more than {} deep", max_depth), line(token.begin)});
            }
        }
        while (stack_.size() > 1) pop_unclosed(source_.size());
        pop(source_.size(), source_.size(), true);
        std::stable_sort(out_.repairs.begin(), out_.repairs.end(),
                         [](const Repair& a, const Repair& b) { return a.line < b.line; });
        return std::move(out_);
    }

private:
    struct Open {
        const Token* tag;
        std::size_t span;
        bool has_children = false;
        std::string_view text;  // the first that is not blank, until a child shows it to be stray
    };

    int line(std::size_t offset) const { return out_.lines.number(offset); }
    std::size_t offset_of(std::string_view part) const { return part.data() - source_.data(); }
    std::string_view bytes(const Token& token) const { return source_.substr(token.begin, token.end - token.begin); }
    bool at_top() const { return stack_.size() == 1; }

    // `format` may use the subject as {0} and the innermost open element as {1}.
    void note(Repair::Kind kind, std::size_t offset, std::string_view subject, std::string_view format) {
        if (counts_[static_cast<std::size_t>(kind)]++ >= max_repairs_per_kind) return;
        out_.repairs.push_back({kind, line(offset), std::string(subject),
                                fmt::format(fmt::runtime(format), subject, stack_.back().tag->name)});
    }

    void note_stray(std::string_view stray) {
        note(Repair::Kind::stray_text, offset_of(stray), excerpt(stray),
             "the text \"{0}\" belongs to no element and is skipped");
    }

    void copy_text(std::string_view rest, Token::Kind kind) {
        const auto ordinary = [](char c) { return c != '&' && c != '<' && c != '"' && c != '\0'; };
        while (true) {
            const std::size_t run = std::find_if_not(rest.begin(), rest.end(), ordinary) - rest.begin();
            out_.text += rest.substr(0, run);
            rest.remove_prefix(run);
            if (rest.empty()) return;
            rest.remove_prefix(copy_special(rest, kind));
        }
    }

    std::size_t copy_special(std::string_view rest, Token::Kind kind) {
        if (rest[0] == '&') {
            if (const std::size_t length =
                    kind == Token::Kind::cdata ? 0 : copy_reference(rest, byte_references_, out_.text))
                return length;
            if (kind == Token::Kind::text)
                note(Repair::Kind::bare_ampersand, offset_of(rest), "&", "an & is read as text");
            out_.text += "&amp;";
        } else if (rest[0] == '<') {
            if (kind == Token::Kind::text) {
                note(Repair::Kind::bare_bracket, offset_of(rest), excerpt(rest),
                     "\"{0}\" is not a tag and is read as text");
            }
            out_.text += "&lt;";
        } else if (rest[0] == '"') {
            out_.text += "&quot;";
        } else {
            note(Repair::Kind::nul_byte, offset_of(rest), "", "a NUL byte is skipped");
        }
        return 1;
    }

    void text(const Token& token) {
        std::string_view content = bytes(token);
        if (token.kind == Token::Kind::cdata) content = content.substr(9, content.size() - 12);
        Open& parent = stack_.back();
        const std::string_view solid = content == "\n" ? "" : trim_space(content);
        if (solid.empty()) {
            if (parent.has_children && parent.text.empty()) return;
        } else if (parent.has_children || at_top()) {
            note_stray(solid);
            parent.text = solid;
        } else if (parent.text.empty()) {
            parent.text = solid;
        }
        copy_text(content, token.kind);
    }

    // Takes values in either quotes or in none.
    void copy_attributes(std::string_view rest) {
        for (std::size_t equals = 0; (equals = rest.find('=')) != std::string_view::npos;) {
            std::string_view key = trim_space(rest.substr(0, equals));
            key.remove_prefix(std::find_if_not(key.rbegin(), key.rend(), is_name_character).base() - key.begin());
            rest = trim_space(rest.substr(equals + 1));
            const bool quoted = rest.starts_with('"') || rest.starts_with('\'');
            const std::size_t end =
                std::min(quoted ? rest.find(rest[0], 1) : rest.find_first_of(" \t\r\n"), rest.size());
            if (!key.empty() && key[0] >= 'A') {
                out_.text.append(" ").append(key).append("=\"");
                copy_text(quoted ? rest.substr(1, end - 1) : rest.substr(0, end), Token::Kind::opaque_text);
                out_.text += '"';
            }
            rest.remove_prefix(std::min(end + 1, rest.size()));
        }
    }

    void push(const Token& tag) {
        const bool empty = tag.kind == Token::Kind::empty;
        if (!stack_.empty()) out_.spans[stack_.back().span].child_marks |= mark_of(tag.name);
        out_.text += '<';
        out_.spans.push_back({.name_offset = static_cast<std::uint32_t>(out_.text.size()),
                              .name_length = static_cast<std::uint32_t>(tag.name.size()),
                              .begin = tag.begin,
                              .inner_begin = tag.end,
                              .depth = static_cast<std::uint8_t>(stack_.size()),
                              .self_closing = empty});
        out_.text += tag.name;
        stack_.push_back({&tag, out_.spans.size() - 1});
        const std::size_t attributes = tag.begin + 1 + tag.name.size();
        const std::size_t tail = empty ? 2 : 1;
        if (attributes + tail < tag.end) copy_attributes(source_.substr(attributes, tag.end - tail - attributes));
        out_.text += '>';
    }

    void pop(std::size_t inner_end, std::size_t end, bool closed) {
        Span& span = out_.spans[stack_.back().span];
        span.inner_end = static_cast<std::uint32_t>(inner_end);
        span.end = static_cast<std::uint32_t>(end);
        span.after = static_cast<std::uint32_t>(out_.spans.size());
        span.closed = closed;
        out_.text.append("</").append(stack_.back().tag->name) += '>';
        stack_.pop_back();
    }

    void pop_unclosed(std::size_t end) {
        const Token& tag = *stack_.back().tag;
        note(Repair::Kind::unclosed, tag.begin, tag.name, "<{0}> is never closed");
        pop(end, end, false);
    }

    // Whether an element that has no closing tag anywhere has ended by the time of this opening tag.
    bool ends_before(const Open& element, const Token& next) const {
        const Token& tag = *element.tag;
        if (tag.name == next.name) return true;
        if (stack_.size() == 2) return false;
        const bool holds_value = !element.has_children && !element.text.empty();
        if (holds_value && line(offset_of(element.text)) == line(tag.begin)) return true;
        const std::size_t column = out_.lines.column(tag.begin);
        const bool indented =
            column > 0 && column < 80 && trim_space(source_.substr(tag.begin - column, column)).empty();
        return indented && out_.lines.column(next.begin) <= column;
    }

    bool value_follows(const Token& tag) const {
        const Token* next = &tag + 1;
        return next != tokens_.data() + tokens_.size() && next->kind == Token::Kind::text &&
               !trim_space(bytes(*next)).empty();
    }

    void open(const Token& tag) {
        const bool unpaired = tag.kind == Token::Kind::open && !tag.paired;
        const bool is_void_tag = unpaired && is_void(tag.name);
        while (!is_void_tag && !stack_.back().tag->paired && ends_before(stack_.back(), tag)) {
            if (unpaired && stack_.back().tag->name == tag.name && !value_follows(tag)) {
                note(Repair::Kind::missing_slash, tag.begin, tag.name, "<{0}> is read as </{0}>");
                return pop(tag.begin, tag.end, false);
            }
            pop_unclosed(tag.begin);
        }
        Open& parent = stack_.back();
        if (is_void_tag) {
            note(Repair::Kind::void_tag, tag.begin, tag.name, "<{0}> is read as <{0}/>");
        } else if (!parent.has_children) {
            if (!parent.text.empty()) note_stray(parent.text);
            parent.has_children = true;
        }
        push(tag);
        if (is_void_tag || tag.kind == Token::Kind::empty) pop(tag.end, tag.end, !is_void_tag);
    }

    void close(const Token& tag) {
        if (tag.lacks_bracket) note(Repair::Kind::broken_tag, tag.begin, tag.name, "</{0} lacks its >");
        std::size_t depth = stack_.size() - 1;
        while (depth > 0 && stack_[depth].tag->name != tag.name) --depth;
        // A misspelt closing tag: the innermost element has no closing tag, and this one is not needed elsewhere.
        const bool spare = depth == 0 || (depth + 1 < stack_.size() && tag.spare_follows);
        const bool would_end_root_early = stack_.size() == 2 && tokens_.data() + tokens_.size() - &tag > 2;
        if (spare && !stack_.back().tag->paired && !would_end_root_early) {
            note(Repair::Kind::wrong_close, tag.begin, tag.name, "</{0}> is read as </{1}>");
            pop(tag.begin, tag.end, false);
        } else if (depth == 0) {
            note(Repair::Kind::stray_close, tag.begin, tag.name, "</{0}> closes nothing and is skipped");
        } else {
            while (stack_.size() > depth + 1) pop_unclosed(tag.begin);
            pop(tag.begin, tag.end, true);
        }
    }

    std::string_view source_;
    bool byte_references_;
    std::vector<Token> tokens_;
    std::vector<Open> stack_;
    std::array<std::size_t, static_cast<std::size_t>(Repair::Kind::stray_close) + 1> counts_{};
    Repaired out_;
};

}  // namespace

Lines::Lines(std::string_view source) {
    const auto add_after = [&](char end) {
        for (std::size_t at = 0; (at = source.find(end, at)) != std::string_view::npos;) {
            ++at;
            if (end == '\n' || !source.substr(at).starts_with('\n')) starts_.push_back(static_cast<std::uint32_t>(at));
        }
    };
    add_after('\n');
    const auto feeds = std::ssize(starts_);
    add_after('\r');
    std::inplace_merge(starts_.begin(), starts_.begin() + feeds, starts_.end());
}

int Lines::number(std::size_t offset) const {
    return static_cast<int>(std::upper_bound(starts_.begin(), starts_.end(), offset) - starts_.begin());
}

std::size_t Lines::column(std::size_t offset) const {
    return offset - starts_[number(offset) - 1];
}

tl::expected<Repaired, Error> repair(std::string_view source, const Options& options) {
    return Repairer(source, options).run();
}

}  // namespace holdfast::xml
