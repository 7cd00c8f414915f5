// PNG files put together byte by byte, without libpng.
#pragma once

#include <cstdint>
#include <string>

namespace holdfast::test {

struct PngHeader {
    std::uint32_t width;
    std::uint32_t height;
    char depth;
    char colour_type;
    bool interlaced = false;
};

std::string png_chunk(const std::string& type, const std::string& data);

// `scanlines` has the filter bytes too. `chunks` come between the header and the data.
std::string png_file(const PngHeader& header, const std::string& scanlines, const std::string& chunks = "");

}  // namespace holdfast::test
