// Decides whether two results of a work unit agree.
#include <cstdlib>

#include "app/denoise/work_units.h"

namespace holdfast::denoise {
namespace {

Result<Image> read_result(const Frame& frame, const Path& directory) {
    const Path file = directory / frame.out.filename();
    const auto result = inspect_frame(file, frame.out);
    if (!result) return fail(result);
    Format expected = frame.piece.format;
    expected.height = frame.piece.rows.count;
    if (result->piece.format != expected) {
        return fail("the result {} belongs to another job: its size or depth is not this one's", to_utf8(file));
    }
    return read_image(*result);
}

int sample_at(const Image& image, std::size_t offset) {
    const int low = std::to_integer<int>(image.pixels[offset]);
    return image.format.sample_bytes == 1 ? low : low + 256 * std::to_integer<int>(image.pixels[offset + 1]);
}

Status compare_frame(const Frame& frame, const Path& one, const Path& other) {
    const auto first = read_result(frame, one);
    if (!first) return fail(first);
    const auto second = read_result(frame, other);
    if (!second) return fail(second);
    const std::string name = to_utf8(frame.out.filename());
    if (first->alpha != second->alpha) return fail("the results differ in the alpha of {}", name);
    for (std::size_t offset = 0; offset < first->pixels.size(); offset += first->format.sample_bytes) {
        const int levels = std::abs(sample_at(*first, offset) - sample_at(*second, offset));
        if (levels <= 1) continue;
        return fail("the results differ by {} levels in row {} of {}", levels, offset / first->format.row_bytes(),
                    name);
    }
    return {};
}

}  // namespace

Status compare(const Job& job, const Unit& unit, const Path& one, const Path& other) {
    const auto frames = find_frames(job, unit, [](const Path& name) { return name; });
    if (!frames) return fail(frames);
    for (const Frame& frame : *frames) {
        if (Status same = compare_frame(frame, one, other); !same) return same;
    }
    return {};
}

}  // namespace holdfast::denoise
