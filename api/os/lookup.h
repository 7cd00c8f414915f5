// Questions to the system for which "there is none" is an answer like any other.
#pragma once

#include <vector>

#include "api/os/files.h"

namespace holdfast {

std::string variable(const char* name);  // of the environment

// A small file, as those of /sys are, without the space around its text.
std::string read_attribute(const Path& file);

std::int64_t size_of(const Path& file);

// Both are sorted.
std::vector<Path> entries_of(const Path& directory);
std::vector<std::string> names_in(const Path& directory);

}  // namespace holdfast
