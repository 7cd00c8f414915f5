// Limits on the numbers and texts in servers' replies, so that the client can compute with, store and show them.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "api/base/time.h"
#include "xml/reader.h"

namespace holdfast {

inline constexpr std::size_t longest_name = 1024;
inline constexpr std::size_t longest_server_message = 16384;
inline constexpr std::size_t most_server_messages = 100;

// Of text that is kept as it came and goes into other files and requests, such as preferences.
inline constexpr std::size_t largest_kept_block = std::size_t{256} << 10;

WallTime bounded_date(double unix_time);  // from 1970 to the end of 9999
Seconds bounded_wait(double seconds);     // up to a century
double bounded_amount(double amount);     // up to 1e30 either way, so that products of a few stay finite

// The element's text, cut between two characters if it is longer.
std::string clipped_text(xml::Element element, std::size_t most_bytes = longest_name);

// Adds a sentence, unless the list is so long that it ends with one that says so.
void add_problem(std::vector<std::string>& problems, std::string sentence);

}  // namespace holdfast
