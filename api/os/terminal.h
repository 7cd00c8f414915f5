// The standard streams, and the terminal that they may lead to.
#pragma once

#include <cstdio>
#include <optional>

#include "api/os/file_info.h"

namespace holdfast {

inline constexpr int standard_input = 0;
inline constexpr int standard_output = 1;
inline constexpr int standard_error = 2;

Result<FileInfo> stream_info(int stream);
Result<Fd> duplicate_stream(int stream);
Status redirect_stream(int stream, const Fd& file);

// On the null device. Otherwise the next file that we open would take the number.
void open_closed_streams();

std::optional<int> terminal_rows(std::FILE* stream);

// One line of standard input, without its "\n"; the rest stays for the next command of a script.
// Nothing at the end of the input.
std::optional<std::string> read_input_line(std::size_t most_bytes);

// The same from a terminal, without echo, after a prompt on standard error. Nothing after Ctrl-C.
std::optional<std::string> read_hidden_line(const std::string& prompt, std::size_t most_bytes);

}  // namespace holdfast
