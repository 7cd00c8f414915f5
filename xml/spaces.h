// Every kind of space, including the no-break and zero-width ones that come with text pasted from a web page.
#pragma once

#include <cstddef>
#include <string_view>

namespace holdfast::xml {

// The length in bytes of the space at the front, or 0.
std::size_t space_length(std::string_view text);

std::string_view trim_space(std::string_view text);

}  // namespace holdfast::xml
