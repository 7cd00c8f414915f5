// A picture in memory, and its way from and to PNG.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "api/base/result.h"
#include "kernels/denoise/problem.h"

namespace holdfast::denoise {

using kernels::denoise::Format;
using kernels::denoise::Rows;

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

// What a file holds, found without decoding it, so that a folder is checked before any work is done.
// Checks every checksum, and the limits on size. The message completes a sentence that begins with the file's name.
Result<Outline> outline_png(std::string_view bytes);

struct Image {
    Format format;
    std::vector<std::byte> pixels;
    std::vector<std::byte> alpha;  // a sample for each pixel, or none at all
    std::vector<Chunk> notes;
};

// A palette becomes colour, a transparent colour becomes alpha, and depths under 8 become 8. Levels are as stored,
// without gamma. The message completes a sentence that begins with the file's name.
Result<Image> decode_png(std::string_view bytes, Outline outline);

Result<std::string> encode_png(const Image& image);

// Some rows of the image, with other pixels in place of their own if there are any.
Image strip_of(const Image& image, Rows rows, std::vector<std::byte> pixels = {});

}  // namespace holdfast::denoise
