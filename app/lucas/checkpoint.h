// A test's progress as the bytes in a checkpoint.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "kernels/lucas/tester.h"

namespace holdfast::lucas {

std::string encode_progress(const kernels::lucas::Progress& progress);

// Nothing if the bytes cannot come from a test of this exponent.
std::optional<kernels::lucas::Progress> decode_progress(std::string_view bytes, std::uint32_t exponent);

}  // namespace holdfast::lucas
