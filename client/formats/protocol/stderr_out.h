// The <stderr_out> of a report: what the project's site shows about a task.
#pragma once

#include <string>

#include "client/core/model/task.h"

namespace holdfast {

// A server drops the whole text at 64 KiB.
inline constexpr std::size_t max_stderr_out_bytes = 65000;

// What goes between the tags. Too long a text loses its middle.
std::string stderr_out_content(const Outcome& outcome);

// The same without the client's version, as the stock client's state has it, and the way back.
std::string stderr_out_body(const Outcome& outcome);
void read_stderr_out(std::string_view body, Outcome& outcome);

}  // namespace holdfast
