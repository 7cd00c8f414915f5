// One test, as the user asks for it.
#pragma once

#include <optional>
#include <string>

#include "api/base/result.h"
#include "kernels/lucas/tester.h"

namespace holdfast::lucas {

using kernels::lucas::Method;
using kernels::lucas::Task;
using kernels::lucas::Verdict;

struct Job {
    Task task;
    std::string assignment;    // GIMPS's 32 hexadecimal digits, if any
    std::uint32_t length = 0;  // of the transform to begin with; 0 to choose one
};

bool is_assignment(std::string_view field);

std::uint32_t largest_exponent();

// `most_iterations` cuts the test short.
Result<Task> make_task(std::string_view exponent, Method method, std::optional<std::uint64_t> most_iterations);

// "2048K", "2M" or "2097152", which must be able to hold the exponent.
Result<std::uint32_t> parse_length(std::string_view text, std::uint32_t exponent);

// What --list-lengths prints.
std::string describe_lengths();

// "M9689.ll", "M9689.prp-1000"
std::string file_stem(const Task& task);

// Tells this test from any other.
std::string identity_of(const Task& task);

}  // namespace holdfast::lucas
