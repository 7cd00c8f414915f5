// The reader's repairing rules, and the writer's promise that text stays text.
#include <gtest/gtest.h>

#include <random>

#include "xml/reader.h"
#include "xml/writer.h"

namespace holdfast::xml {
namespace {

using Kind = Repair::Kind;
using namespace std::string_literals;

Document read(std::string_view bytes, const Options& options = {}) {
    return Document::parse(bytes, options).value();
}

// "a(b=1 c=2)"
std::string shape(Element parent) {
    std::string out;
    for (const Element element : parent.children()) {
        out += (out.empty() ? "" : " ") + std::string(element.name());
        out += element.first_child() ? "(" + shape(element) + ")" : "=" + element.text();
    }
    return out;
}

TEST(XmlReader, RepairsOneMistakeWithOneWarningAndKeepsTheNeighbours) {
    struct Case {
        std::string input;
        const char* shape;
        Kind kind;
        const char* subject;
        int line;
    };
    const Case cases[] = {
        {"<r>\n<a>3<a>\n<b>1</b></r>", "r(a=3 b=1)", Kind::missing_slash, "a", 2},
        {"<r><v><a>1</a>\n<v>\n</r>", "r(v(a=1))", Kind::missing_slash, "v", 2},
        {"<r>\r<a>3\r<b>1</b></r>", "r(a=3 b=1)", Kind::unclosed, "a", 2},
        {"<r><v><a>1</a><v><a>2</a></v></r>", "r(v(a=1) v(a=2))", Kind::unclosed, "v", 1},
        {"<r>\n <f>\n <b>1</b>\n</r>", "r(f= b=1)", Kind::unclosed, "f", 2},
        {"<r>\n <v>\n  <a>1</a>\n <b>1</b>\n</r>", "r(v(a=1) b=1)", Kind::unclosed, "v", 2},
        {"<r><vs><a>1</a>\r\n</v><b>2</b></r>", "r(vs(a=1) b=2)", Kind::wrong_close, "v", 2},
        {"<r><v><a>1</v><b>2</b></v></r>", "r(v(a=1 b=2))", Kind::wrong_close, "v", 1},
        {"<r><A>1</a><b>2</b></r>", "r(A=1 b=2)", Kind::wrong_close, "a", 1},
        {"<r><a>1</a></a><b>2</b></r>", "r(a=1 b=2)", Kind::stray_close, "a", 1},
        {"<r><a>1</a\n<b>2</b></r>", "r(a=1 b=2)", Kind::broken_tag, "a", 1},
        {"<r><!-- note\n<b>2</b></r>", "r(b=2)", Kind::broken_tag, "!--", 1},
        {"<r>\n\n[ more ]\n<b>2</b></r>", "r(b=2)", Kind::stray_text, "[ more ]", 3},
        {"<r><a>x?a=1&b=2</a></r>", "r(a=x?a=1&b=2)", Kind::bare_ampersand, "&", 1},
        {"<r><a>1 < 2</a></r>", "r(a=1 < 2)", Kind::bare_bracket, "< 2", 1},
        {"<r><a>x<br>y</a><b>2</b></r>", "r(a(br=) b=2)", Kind::void_tag, "br", 1},
        {"<r><a>1\0</a></r>"s, "r(a=1)", Kind::nul_byte, "", 1},
    };
    for (const Case& each : cases) {
        SCOPED_TRACE(each.input);
        const Document document = read(each.input);
        EXPECT_EQ(shape(document.top()), each.shape);
        ASSERT_EQ(document.repairs().size(), 1U);
        EXPECT_EQ(document.repairs()[0].kind, each.kind);
        EXPECT_EQ(document.repairs()[0].subject, each.subject);
        EXPECT_EQ(document.repairs()[0].line, each.line);
    }
}

TEST(XmlReader, LeavesWellFormedInputAlone) {
    const Document document = read(
        "<?xml version='1.0'?><!-- <x> \xFF -->\n<a k='1>\"' n=v><a>\u00A0<![CDATA[<&amp;>]]>&lt;&#x41;&#955;</a>\n"
        "<f /><n> 12.000000 </n><z>0</z></a><a/>");
    EXPECT_TRUE(document.repairs().empty());
    EXPECT_EQ(shape(document.top()), "a(a=<&amp;><Aλ f= n=12.000000 z=0) a=");
    const Element root = document.root();
    EXPECT_EQ(root.attribute("k"), "1>\"");
    EXPECT_EQ(root.attribute("n"), "v");
    EXPECT_EQ(root.child("n").line(), 3);
    EXPECT_EQ(root.integer("n"), 12);
    EXPECT_EQ(root.real("a"), std::nullopt);
    EXPECT_TRUE(root.flag("f"));
    EXPECT_FALSE(root.flag("z") || root.flag("absent"));
}

TEST(XmlReader, AnElementsTextLeavesOutItsChildrens) {
    EXPECT_EQ(read("<a> one<br>two<b>no</b> three </a>").root().text(), "one\ntwo three");
}

TEST(XmlReader, DecodesReferencesByByte) {
    EXPECT_EQ(read("<a>Zo&#195;&#171; &#0; &nbsp;</a>").root().text(), "Zoë &#0; &nbsp;");
}

TEST(XmlReader, PassesOnBytesWhateverIsDeclared) {
    const Document document = read("\uFEFF<?xml version='1.0' encoding='ISO-8859-1'?><a>Zoë Zo\xEB</a>");
    EXPECT_TRUE(document.repairs().empty());
    EXPECT_EQ(document.root().text(), "Zoë Zo\xEB");
}

TEST(XmlReader, KeepsTheBytesOfOpaqueElements) {
    const std::string inner = "\r\n <b>a</r> &amp; \xE9<p>\n";
    const Document document = read("<r><m>" + inner + "</m><n>1</n></r>", {.opaque = {"m"}});
    EXPECT_EQ(document.root().child("m").inner(), inner);
    EXPECT_EQ(document.root().text("m"), "<b>a</r> & \xE9<p>");
    EXPECT_EQ(document.root().child("n").outer(), "<n>1</n>");
}

TEST(XmlReader, NoPrefixOfADocumentCountsAsClosed) {
    const std::string whole = "<reply><a>1</a><![CDATA[x]]><b/></reply>";
    EXPECT_TRUE(read(whole).root().closed());
    for (std::size_t size = 0; size < whole.size(); ++size) EXPECT_FALSE(read(whole.substr(0, size)).root().closed());
}

TEST(XmlReader, LimitsNestingAndTheListOfRepairs) {
    std::string deep = "x";
    for (std::size_t depth = 0; depth < max_depth; ++depth) deep.insert(0, "<a>").append("</a>");
    EXPECT_TRUE(Document::parse(deep));
    EXPECT_EQ(Document::parse("<a>" + deep + "</a>").error().message, "elements are nested more than 64 deep");
    EXPECT_EQ(read("<a>" + std::string(5000, '&') + "</a>").repairs().size(), max_repairs_per_kind);
}

std::string jumble(std::mt19937& random) {
    const std::string pieces[] = {"<a>",  "</a>", "<b>", "</b>", "<m>", "</m>", "<a",   "<",   ">",         "/",
                                  "&",    "&#",   "60;", "=",    "\"",  "'",    "\n ",  "\0"s, "<![CDATA[", "]]>",
                                  "<!--", "-->",  "<?",  "<br>", "x",   "\xC3", "\xAB", " k=", "\r",        "\x03"};
    std::string out;
    for (auto count = random() % 24; count > 0; --count) out += pieces[random() % std::size(pieces)];
    return out;
}

TEST(XmlReader, AnyJumbleGivesADocument) {
    for (unsigned seed = 0; seed < 20000; ++seed) {
        std::mt19937 random(seed);
        const std::string bytes = jumble(random);
        const auto document = Document::parse(bytes, {.opaque = {"m"}});
        ASSERT_TRUE(document) << bytes;
        for (const Element element : document->top().children()) {
            ASSERT_TRUE(element.outer().starts_with("<" + std::string(element.name()))) << bytes;
        }
    }
}

TEST(XmlWriter, WritesOneElementALine) {
    Writer out;
    out.open("r", "k", "\"<");
    out.flag("quit");
    out.flag("absent", false);
    out.text("t", "a\n<b> & ë\xEB\x03");
    out.real("x", 1e17);
    out.real("y", -0.25);
    out.integer("i", -7);
    out.lines("key", "ab\n.");
    EXPECT_EQ(out.take(),
              "<r k=\"&quot;&lt;\">\n<quit/>\n<t>a&#10;&lt;b&gt; &amp; ë&#235;\uFFFD</t>\n"
              "<x>100000000000000000.000000</x>\n<y>-0.250000</y>\n<i>-7</i>\n<key>\nab\n.\n</key>\n"
              "</r>\n");
}

TEST(XmlWriter, StreamsTheSameBytesInSmallPieces) {
    const auto write = [](Writer& out) {
        out.open("all");
        for (int number = 0; number < 30'000; ++number) {
            out.open("one");
            out.integer("number", number);
            out.lines("key", number % 2 == 0 ? "" : "a<b");
            out.close();
        }
        return out.take();
    };
    Writer whole;
    Writer streamed;
    std::string joined;
    std::size_t largest = 0;
    streamed.stream_to([&](std::string_view piece) {
        joined += piece;
        largest = std::max(largest, piece.size());
    });
    const std::string rest = write(streamed);
    EXPECT_TRUE(joined + rest == write(whole));
    EXPECT_LT(std::max(largest, rest.size()), joined.size() / 8);
}

TEST(XmlWriter, TextComesBackAsItWas) {
    for (unsigned seed = 0; seed < 5000; ++seed) {
        std::mt19937 random(seed);
        std::string value = "[" + jumble(random) + "]";
        std::erase_if(value, [](char c) { return c == '\0' || c == '\x03'; });
        Writer out;
        out.text("t", "k", value, value);
        const Document document = read(out.take());
        ASSERT_TRUE(document.repairs().empty()) << value;
        ASSERT_EQ(document.root().text(), value);
        ASSERT_EQ(document.root().attribute("k"), value);
    }
}

}  // namespace
}  // namespace holdfast::xml
