// The XML reader on any bytes, and the writer on any text.
#include <algorithm>
#include <set>

#include "tests/fuzz/target.h"
#include "xml/reader.h"
#include "xml/spaces.h"
#include "xml/writer.h"

namespace holdfast::fuzz {
namespace {

bool encloses(std::string_view outer, std::string_view inner) {
    return outer.data() <= inner.data() && inner.data() + inner.size() <= outer.data() + outer.size();
}

void check_children(xml::Element parent) {
    std::string_view rest = parent.inner();
    int line = 0;
    std::set<std::string_view> names;
    for (const xml::Element child : parent.children()) {
        if (names.insert(child.name()).second)
            require(parent.child(child.name()) == child, "a name finds the first child that has it", child.name());
        const std::string_view outer = child.outer();
        require(encloses(rest, outer) && encloses(outer, child.inner()), "children lie in their parent, in order");
        require(outer.starts_with('<') && outer.substr(1).starts_with(child.name()), "an element starts with its tag");
        require(
            !child.closed() || child.self_closing() || outer.size() > child.inner().size() + 2 * child.name().size(),
            "a closed element has two tags", outer);
        require(child.line() >= line, "lines do not go back");
        require(!child.integer() || child.real(), "an integer is a number", outer);
        require(child.attribute("name").size() <= outer.size(), "a value does not grow", outer);
        line = child.line();
        rest.remove_prefix(outer.data() + outer.size() - rest.data());
        check_children(child);
    }
    if (const std::string_view name = parent.first_child().first_child().name(); !names.contains(name))
        require(!parent.child(name), "a grandchild is no child", name);
}

void check_writing(std::string_view text) {
    xml::Writer out;
    out.open("root");
    out.text("text", "key", text, text);
    out.lines("lines", text);
    const std::string written = out.take();
    require_well_formed(written);

    const auto document = xml::Document::parse(written);
    for (const xml::Element each : document->root().children())
        require(!each.first_child(), "text stays text", written);
    const auto is_control = [](unsigned char c) { return c < ' ' && c != '\t' && c != '\n' && c != '\r'; };
    if (std::any_of(text.begin(), text.end(), is_control)) return;
    require(document->root().text("text") == xml::trim_space(text), "text comes back as it was", written);
    require(document->root().child("text").attribute("key") == text, "a value comes back as it was", written);
}

}  // namespace

void try_input(std::string_view bytes) {
    const auto document = xml::Document::parse(bytes, {.opaque = {"cmdline", "message"}});
    if (document) {
        check_children(document->top());
    } else {
        require(document.error().message.starts_with("elements are nested"), "only depth is refused",
                document.error().message);
    }
    check_writing(bytes.substr(0, 200));
}

}  // namespace holdfast::fuzz
