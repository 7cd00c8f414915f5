#include "app/denoise/checkpoint.h"

#include "api/runtime/record.h"

namespace holdfast::denoise {

std::string encode_progress(const Progress& progress) {
    std::string bytes;
    runtime::append(bytes, progress.frames);
    return bytes.append(runtime::bytes_of<std::byte>(progress.rows));
}

std::optional<Progress> decode_progress(std::string_view bytes, std::span<const Frame> frames) {
    Progress progress;
    if (!runtime::take(bytes, progress.frames) || progress.frames >= frames.size()) return std::nullopt;
    const Piece& piece = frames[progress.frames].piece;
    if (bytes.size() >= piece.result_bytes() || bytes.size() % piece.format.row_bytes() != 0) return std::nullopt;
    const auto rows = std::as_bytes(std::span(bytes));
    progress.rows.assign(rows.begin(), rows.end());
    return progress;
}

}  // namespace holdfast::denoise
