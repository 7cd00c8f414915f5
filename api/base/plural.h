// Numbers of things, in sentences.
#pragma once

#include <fmt/format.h>

#include <concepts>
#include <string>
#include <string_view>

namespace holdfast {

// "1 task", "2 tasks"
std::string counted(std::integral auto count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

// "0.5 day", "2.5 days"
inline std::string counted(double number, std::string_view noun) {
    return fmt::format("{:g} {}{}", number, noun, number > 1 || number == 0 ? "s" : "");
}

}  // namespace holdfast
