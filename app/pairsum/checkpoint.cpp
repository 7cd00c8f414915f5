#include "app/pairsum/checkpoint.h"

#include "api/runtime/record.h"

namespace holdfast::pairsum {

using kernels::pairsum::Total;

std::string encode_progress(const Progress& progress) {
    std::string bytes;
    runtime::append(bytes, progress.tiles);
    return bytes.append(runtime::bytes_of<Total>(progress.totals));
}

std::optional<Progress> decode_progress(std::string_view bytes, std::size_t total_count) {
    Progress progress{.totals = std::vector<Total>(total_count)};
    const bool whole =
        runtime::take(bytes, progress.tiles) && runtime::take(bytes, std::span(progress.totals)) && bytes.empty();
    return whole ? std::optional(std::move(progress)) : std::nullopt;
}

}  // namespace holdfast::pairsum
