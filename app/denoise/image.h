// A picture in memory, and its way from and to PNG.
#pragma once

#include <cstddef>

#include "app/denoise/png_header.h"

namespace holdfast::denoise {

using kernels::denoise::Rows;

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
