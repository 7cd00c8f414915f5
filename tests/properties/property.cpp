#include "tests/properties/property.h"

#include <bit>
#include <cmath>
#include <cstdlib>

namespace holdfast::test {
namespace {

// Every run tries the same cases, unless RC_PARAMS asks for others.
[[maybe_unused]] const int seeded = ::setenv("RC_PARAMS", "seed=1 max_success=200 max_size=40", 0);

std::string joined_pieces(std::vector<std::string> pieces) {
    for (const char* piece : {"a",
                              "7",
                              " ",
                              "\n",
                              "\r",
                              "\t",
                              "<",
                              ">",
                              "&",
                              "\"",
                              "'",
                              "\\",
                              "=",
                              ",",
                              ":",
                              "é",
                              "\xC3",
                              "\xFF",
                              "&amp;",
                              "&#60;",
                              "<![CDATA[",
                              "]]>",
                              "<!--",
                              "-->",
                              "<name>",
                              "</name>",
                              "</result>",
                              "</message>",
                              "</stderr_out>",
                              "</project_preferences>",
                              "<gpu_device_num>9</gpu_device_num>"}) {
        pieces.emplace_back(piece);
    }
    std::string text;
    for (const std::string& piece : *rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(pieces)))
        text += piece;
    return text;
}

}  // namespace

std::string any_bytes() {
    return joined_pieces({std::string(1, '\0'), "\x03", "\x1b", "\x7f"});
}

std::string any_text() {
    return "[" + joined_pieces({}) + "]";
}

int any_below(int end) {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, end));
}

double any_finite() {
    const auto value = std::bit_cast<double>(*rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>()));
    return std::isfinite(value) && any_below(2) == 0 ? value : (any_below(2'000'001) - 1'000'000) / 1024.0;
}

}  // namespace holdfast::test
