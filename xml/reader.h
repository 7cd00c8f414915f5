// Reads XML as servers and people really write it, and says what had to be repaired.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tl/expected.hpp>
#include <vector>

namespace holdfast::xml {

constexpr std::size_t max_depth = 64;
constexpr std::size_t max_repairs_per_kind = 100;

struct Error {
    std::string message;  // a clause without file or line, such as "elements are nested more than 64 deep"
    int line = 0;
};

struct Repair {
    enum class Kind {
        // These lose nothing and need no warning.
        nul_byte,        // dropped
        bare_ampersand,  // read as text
        void_tag,        // <br> was read as <br/>
        // These deserve one.
        bare_bracket,   // a < that starts no tag was read as text
        stray_text,     // text among elements; `subject` quotes it
        broken_tag,     // a tag or comment lacks its end
        unclosed,       // an element has no closing tag
        missing_slash,  // <a>1<a>
        wrong_close,    // <a>1</b>; `subject` is b
        stray_close,    // a closing tag that closes nothing was skipped
    };

    Kind kind;
    int line = 0;
    std::string subject;  // the tag's name as written, or the text
    std::string message;  // a clause without file or line, such as "<ncpus> is never closed"

    bool harmless() const { return kind <= Kind::void_tag; }
};

struct Options {
    // Elements that hold foreign text. Up to their closing tag, what looks like markup is part of their text.
    std::vector<std::string_view> opaque;
    // To BOINC, "&#233;" is one byte of UTF-8. To everyone else it is a letter.
    bool byte_references = true;
};

struct Tree;
class Children;

// A light handle, valid while its Document lives. An absent element is false, and has no text and no children.
class Element {
public:
    Element() = default;

    explicit operator bool() const { return node_ != nullptr; }
    bool operator==(const Element&) const = default;

    std::string_view name() const;
    std::string_view attribute(std::string_view key) const;
    int line() const;

    // Its own text, decoded and trimmed of any kind of space. Bytes that are not UTF-8 stay as they are.
    std::string text() const;
    // The bytes between its tags, and the same with the tags, exactly as they came.
    std::string_view inner() const;
    std::string_view outer() const;

    bool closed() const;        // it ends with its own closing tag, or is written <x/>
    bool self_closing() const;  // it is written <x/>

    Element first_child() const;
    Element next_sibling() const;
    Element child(std::string_view wanted) const;           // the first of that name
    Children children(std::string_view wanted = {}) const;  // all, or all of that name

    // Its text as a number: decimal, finite, and nothing else. An integer may be written "12.000000".
    std::optional<std::int64_t> integer() const;
    std::optional<double> real() const;
    bool flag() const;  // true for <x/> and for a number other than 0

    // The same for the first child of that name.
    std::string text(std::string_view of) const { return child(of).text(); }
    std::optional<std::int64_t> integer(std::string_view of) const { return child(of).integer(); }
    std::optional<double> real(std::string_view of) const { return child(of).real(); }
    bool flag(std::string_view of) const { return child(of).flag(); }

private:
    friend class Document;
    Element(const Tree* tree, void* node) : tree_(node ? tree : nullptr), node_(node) {}

    const Tree* tree_ = nullptr;
    void* node_ = nullptr;
};

// A range for a `for` loop, and its own iterator.
class Children {
public:
    Children(Element first, std::string_view name) : at_(first), name_(name) { skip_others(); }

    Children begin() const { return *this; }
    Children end() const { return {Element(), name_}; }
    Element operator*() const { return at_; }
    bool operator==(const Children& other) const { return at_ == other.at_; }
    Children& operator++() {
        at_ = at_.next_sibling();
        skip_others();
        return *this;
    }

private:
    void skip_others();

    Element at_;
    std::string_view name_;
};

class Document {
public:
    // Fails only on input that is too deep or too large. Anything else gives a document, perhaps without a root.
    // It converts no encoding, since BOINC's servers declare ISO-8859-1 and send UTF-8. Give it a person's file after
    // decode_text.
    static tl::expected<Document, Error> parse(std::string_view bytes, const Options& options = {});

    Document(Document&&) noexcept;
    Document& operator=(Document&&) noexcept;
    ~Document();

    // A nameless element around everything. It has several children if the input holds several documents.
    Element top() const;
    Element root() const { return top().first_child(); }

    const std::vector<Repair>& repairs() const;  // in the order of their lines

private:
    explicit Document(std::unique_ptr<Tree> tree);

    std::unique_ptr<Tree> tree_;
};

}  // namespace holdfast::xml
