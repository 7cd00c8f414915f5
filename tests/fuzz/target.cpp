#include "tests/fuzz/target.h"

#include <fmt/core.h>

#include <cstdint>
#include <cstdlib>

#include "api/base/text.h"
#include "xml/reader.h"

namespace holdfast::fuzz {

void require(bool holds, std::string_view promise, std::string_view evidence) {
    if (holds) return;
    fmt::print(stderr, "Broken promise: {}\n{}\n", promise, printable(evidence));
    std::abort();
}

void require_well_formed(std::string_view document) {
    const auto parsed = xml::Document::parse(document);
    require(parsed.has_value(), "what we write can be read", document);
    if (!parsed->repairs().empty())
        require(false, "no repair is needed: " + parsed->repairs().front().message, document);
    require(parsed->root().closed() && !parsed->root().next_sibling(), "what we write is one element", document);
}

void require_one_line(std::string_view message) {
    require(!message.empty() && printable(message) == message, "a message is one line of printable text", message);
}

void require_date(WallTime time) {
    const double seconds = unix_seconds(time);
    require(seconds > -1e11 && seconds < 1e12, "a date lies within some thousand years", fmt::format("{}", seconds));
}

}  // namespace holdfast::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    holdfast::fuzz::try_input({reinterpret_cast<const char*>(data), size});
    return 0;
}
