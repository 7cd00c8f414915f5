// One line of a background program's log.
#pragma once

#include <cstdio>
#include <string_view>

namespace holdfast {

// Writes "DATE TIME [SOURCE] TEXT" in local time and flushes. The text cannot break out of its line.
void log_line(std::FILE* stream, std::string_view source, std::string_view text);

}  // namespace holdfast
