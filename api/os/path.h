// Paths, and their text. A Path is made from UTF-8 on every system.
#pragma once

#include <filesystem>
#include <string>

namespace holdfast {

using Path = std::filesystem::path;

// For messages, files and libraries. On POSIX a name that is not UTF-8 keeps its bytes.
std::string to_utf8(const Path& path);

}  // namespace holdfast
