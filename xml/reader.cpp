// pugixml's tree of the mended text, tied back to the source.
#include "xml/reader.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <pugixml.hpp>

#include "xml/encoding.h"
#include "xml/mend.h"

namespace holdfast::xml {

struct Tree {
    std::string source;
    Mended mended;  // pugixml works inside its text
    pugi::xml_document document;
};

namespace {

// Mending grows text sixfold at worst, and offsets have 32 bits.
constexpr std::size_t max_bytes = std::size_t{256} << 20;

pugi::xml_node wrap(void* node) {
    return pugi::xml_node(static_cast<pugi::xml_node_struct*>(node));
}

void* element_from(pugi::xml_node node) {
    while (node && node.type() != pugi::node_element) node = node.next_sibling();
    return node.internal_object();
}

const Span& span_of(const Tree& tree, void* node) {
    const std::vector<Span>& spans = tree.mended.spans;
    return *std::lower_bound(spans.begin(), spans.end(), wrap(node).offset_debug(),
                             [](const Span& span, std::ptrdiff_t offset) { return span.name_offset < offset; });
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
    return node_ && wrap(node_).parent().type() != pugi::node_document ? wrap(node_).name() : "";
}

std::string_view Element::attribute(std::string_view key) const {
    for (const pugi::xml_attribute& each : wrap(node_).attributes()) {
        if (each.name() == key) return each.value();
    }
    return {};
}

int Element::line() const {
    return node_ ? tree_->mended.lines.number(span_of(*tree_, node_).begin) : 0;
}

std::string Element::text() const {
    const pugi::xml_node node = wrap(node_);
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
    const Span& span = span_of(*tree_, node_);
    return std::string_view(tree_->source).substr(span.inner_begin, span.inner_end - span.inner_begin);
}

std::string_view Element::outer() const {
    if (!node_) return {};
    const Span& span = span_of(*tree_, node_);
    return std::string_view(tree_->source).substr(span.begin, span.end - span.begin);
}

bool Element::closed() const {
    return node_ && span_of(*tree_, node_).closed;
}

bool Element::self_closing() const {
    return node_ && span_of(*tree_, node_).self_closing;
}

Element Element::first_child() const {
    return {tree_, element_from(wrap(node_).first_child())};
}

Element Element::next_sibling() const {
    return {tree_, element_from(wrap(node_).next_sibling())};
}

Element Element::child(std::string_view wanted) const {
    for (pugi::xml_node node = wrap(node_).first_child(); node; node = node.next_sibling()) {
        if (node.name() == wanted && node.type() == pugi::node_element) return {tree_, node.internal_object()};
    }
    return {};
}

Children Element::children(std::string_view wanted) const {
    return {first_child(), wanted};
}

std::optional<std::int64_t> Element::integer() const {
    if (const auto exact = number<std::int64_t>(text())) return exact;
    const std::optional<double> value = real();
    if (!value || *value != std::floor(*value) || std::abs(*value) >= 0x1p63) return std::nullopt;
    return static_cast<std::int64_t>(*value);
}

std::optional<double> Element::real() const {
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
    tree->source = from_any_encoding(bytes);
    auto mended = mend(tree->source, options);
    if (!mended) return tl::unexpected(mended.error());
    tree->mended = std::move(*mended);
    std::string& text = tree->mended.text;
    const pugi::xml_parse_result parsed = tree->document.load_buffer_inplace(
        text.data(), text.size(), pugi::parse_escapes | pugi::parse_eol | pugi::parse_embed_pcdata,
        pugi::encoding_utf8);
    if (!parsed) return tl::unexpected(Error{std::string("the XML parser reports: ") + parsed.description(), 1});
    return Document(std::move(tree));
}

Document::Document(std::unique_ptr<Tree> tree) : tree_(std::move(tree)) {}
Document::Document(Document&&) noexcept = default;
Document& Document::operator=(Document&&) noexcept = default;
Document::~Document() = default;

Element Document::top() const {
    return {tree_.get(), tree_->document.first_child().internal_object()};
}

const std::vector<Mend>& Document::mends() const {
    return tree_->mended.mends;
}

}  // namespace holdfast::xml
