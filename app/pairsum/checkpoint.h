// A sum's progress as the bytes in a checkpoint.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/pairsum/tiles.h"

namespace holdfast::pairsum {

struct Progress {
    std::uint64_t tiles = 0;  // that are in the totals
    std::vector<kernels::pairsum::Total> totals;
};

std::string encode_progress(const Progress& progress);

// Nothing if the bytes cannot come from a sum with that many totals.
std::optional<Progress> decode_progress(std::string_view bytes, std::size_t total_count);

}  // namespace holdfast::pairsum
