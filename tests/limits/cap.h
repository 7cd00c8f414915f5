// Runs work in a child process that has little memory.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace holdfast::test {

// The work's text, or else how it died. It and the programs that it starts may take so much memory beyond what the test
// has now. A minute of CPU time ends it too: that is no target, but only ends work that grows with the square of its
// input. Neither cap is set under a sanitizer, which needs far more of both.
std::string within_mib(std::size_t mebibytes, const std::function<std::string()>& work);

bool caps_are_set();

std::string repeated(std::string_view text, std::size_t count);

// Each time with another number for its {}.
std::string numbered(std::string_view pattern, std::size_t count);

}  // namespace holdfast::test
