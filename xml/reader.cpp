// pugixml's tree of the repaired text, tied back to the source.
#include "xml/reader.h"

#include <cassert>
#include <charconv>
#include <cmath>
#include <pugixml.hpp>

#include "xml/repair.h"
#include "xml/spaces.h"

namespace holdfast::xml {

struct Tree {
    std::string source;
    Repaired repaired;  // pugixml works inside its text
    pugi::xml_document document;
    std::vector<pugi::xml_node> nodes;  // one for each span
};

namespace {

// Repairing grows text sixfold at worst, and offsets have 32 bits.
constexpr std::size_t max_bytes = std::size_t{256} << 20;

// An element's handle is its span. Spans lie side by side and know their names' lengths, so searching them is quick.
const Span& span_of(const void* node) {
    return *static_cast<const Span*>(node);
}

void* handle_of(const Span* span) {
    return const_cast<Span*>(span);
}

pugi::xml_node parsed(const Tree* tree, const void* node) {
    return node ? tree->nodes[&span_of(node) - tree->repaired.spans.data()] : pugi::xml_node();
}

std::string_view name_of(const Tree& tree, const Span& span) {
    return {tree.repaired.text.data() + span.name_offset, span.name_length};
}

void list_elements(pugi::xml_node parent, std::vector<pugi::xml_node>& nodes) {
    for (pugi::xml_node node = parent.first_child(); node; node = node.next_sibling()) {
        if (node.type() != pugi::node_element) continue;
        nodes.push_back(node);
        list_elements(node, nodes);
    }
}

template <class Number>
std::optional<Number> number(const std::string& text) {
    const char* end = text.data() + text.size();
    Number value{};
    const auto [stop, error] = std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, value);
    if (error != std::errc() || stop != end) return std::nullopt;
    return value;
}

}  // namespace

std::string_view Element::name() const {
    return node_ && span_of(node_).depth > 0 ? name_of(*tree_, span_of(node_)) : "";
}

std::string_view Element::attribute(std::string_view key) const {
    for (const pugi::xml_attribute& each : parsed(tree_, node_).attributes()) {
        if (each.name() == key) return each.value();
    }
    return {};
}

int Element::line() const {
    return node_ ? tree_->repaired.lines.number(span_of(node_).begin) : 0;
}

std::string Element::text() const {
    if (!node_) return {};
    const pugi::xml_node node = parsed(tree_, node_);
    if (!node.first_child()) return std::string(trim_space(node.value()));
    std::string whole = node.value();  // its first text is embedded in it, which saves a node for each value
    for (pugi::xml_node part = node.first_child(); part; part = part.next_sibling()) {
        const bool line_break = part.name() == std::string_view("br") || part.name() == std::string_view("BR");
        if (line_break) whole += '\n';
        if (part.type() == pugi::node_pcdata) whole += part.value();
    }
    return std::string(trim_space(whole));
}

std::string_view Element::inner() const {
    if (!node_) return {};
    const Span& span = span_of(node_);
    return std::string_view(tree_->source).substr(span.inner_begin, span.inner_end - span.inner_begin);
}

std::string_view Element::outer() const {
    if (!node_) return {};
    const Span& span = span_of(node_);
    return std::string_view(tree_->source).substr(span.begin, span.end - span.begin);
}

bool Element::closed() const {
    return node_ && span_of(node_).closed;
}

bool Element::self_closing() const {
    return node_ && span_of(node_).self_closing;
}

Element Element::first_child() const {
    if (!node_) return {};
    const Span* first = &span_of(node_) + 1;
    return {tree_, first < tree_->repaired.spans.data() + span_of(node_).after ? handle_of(first) : nullptr};
}

Element Element::next_sibling() const {
    if (!node_) return {};
    const std::vector<Span>& spans = tree_->repaired.spans;
    const Span& span = span_of(node_);
    const bool has_one = span.after < spans.size() && spans[span.after].depth == span.depth;
    return {tree_, has_one ? handle_of(&spans[span.after]) : nullptr};
}

Element Element::child(std::string_view wanted) const {
    if (!node_ || (span_of(node_).child_marks & mark_of(wanted)) == 0) return {};
    const Span* const spans = tree_->repaired.spans.data();
    for (const Span* span = &span_of(node_) + 1; span < spans + span_of(node_).after; span = spans + span->after) {
        if (name_of(*tree_, *span) == wanted) return {tree_, handle_of(span)};
    }
    return {};
}

Children Element::children(std::string_view wanted) const {
    return {wanted.empty() ? first_child() : child(wanted), wanted};
}

std::optional<std::int64_t> Element::integer() const {
    if (const auto exact = number<std::int64_t>(text())) return exact;
    const std::optional<double> value = real();
    if (!value || *value != std::floor(*value) || std::abs(*value) >= 0x1p63) return std::nullopt;
    return static_cast<std::int64_t>(*value);
}

std::optional<double> Element::real() const {
    if (!node_) return std::nullopt;
    const std::optional<double> value = number<double>(text());
    return value && std::isfinite(*value) ? value : std::nullopt;
}

bool Element::flag() const {
    return self_closing() || real().value_or(0) != 0;
}

void Children::skip_others() {
    while (at_ && !name_.empty() && at_.name() != name_) at_ = at_.next_sibling();
}

tl::expected<Document, Error> Document::parse(std::string_view bytes, const Options& options) {
    if (bytes.size() > max_bytes) return tl::unexpected(Error{"the document is larger than 256 MiB", 1});
    auto tree = std::make_unique<Tree>();
    tree->source = bytes;
    auto repaired = repair(tree->source, options);
    if (!repaired) return tl::unexpected(repaired.error());
    tree->repaired = std::move(*repaired);
    std::string& text = tree->repaired.text;
    const pugi::xml_parse_result result = tree->document.load_buffer_inplace(
        text.data(), text.size(), pugi::parse_escapes | pugi::parse_eol | pugi::parse_embed_pcdata,
        pugi::encoding_utf8);
    if (!result) return tl::unexpected(Error{std::string("the XML parser reports: ") + result.description(), 1});
    tree->nodes.reserve(tree->repaired.spans.size());
    list_elements(tree->document, tree->nodes);
    assert(tree->nodes.size() == tree->repaired.spans.size());
    return Document(std::move(tree));
}

Document::Document(std::unique_ptr<Tree> tree) : tree_(std::move(tree)) {}
Document::Document(Document&&) noexcept = default;
Document& Document::operator=(Document&&) noexcept = default;
Document::~Document() = default;

Element Document::top() const {
    return {tree_.get(), handle_of(tree_->repaired.spans.data())};
}

const std::vector<Repair>& Document::repairs() const {
    return tree_->repaired.repairs;
}

}  // namespace holdfast::xml
