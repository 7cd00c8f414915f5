// The API's values in words, and durations from words.
#pragma once

#include <string>
#include <string_view>

#include "api/base/time.h"
#include "client/io/http/json.h"

namespace holdfast::cli {

// "2h", "90s", "1h30m", "1.5d".
Result<Seconds> parse_duration(std::string_view text);

std::string percent(double fraction);  // never rounds up to 100%
std::string gibibytes(double bytes);
std::string local_time(const http::Json& time);

std::string task_state(const http::Json& task);    // "running", or why not
std::string short_name(const http::Json& device);  // "NVIDIA 0"

std::string incident_line(const http::Json& incident);
std::vector<std::string> reason_lines(std::string_view subject, const http::Json& reason);
std::vector<std::string> fault_lines(const http::Json& cards);  // of drivers, and of cards that cannot be used

// The cards that the task holds, or else the kind of processor that it is for.
std::string task_place(const http::Json& task, const http::Json& devices);

}  // namespace holdfast::cli
