// What a PNG file holds, found without decoding it, so that a folder is checked before any work is done.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "api/base/result.h"
#include "kernels/denoise/problem.h"

namespace holdfast::denoise {

using kernels::denoise::Format;

struct Chunk {
    std::string type;
    std::string data;

    bool operator==(const Chunk&) const = default;
};

struct Outline {
    Format format;                  // once palettes and small depths are expanded, and without alpha
    std::vector<Chunk> notes;       // colour space, resolution, text and the like: what stays true of the result
    std::uint32_t fingerprint = 0;  // of every chunk
};

// Checks every checksum, and the limits on size. The message completes a sentence that begins with the file's name.
Result<Outline> outline_png(std::string_view bytes);

}  // namespace holdfast::denoise
