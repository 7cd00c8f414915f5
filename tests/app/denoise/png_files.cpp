#include "tests/app/denoise/png_files.h"

#include <zlib.h>

namespace holdfast::test {
namespace {

std::string big_endian(std::size_t n) {
    return {static_cast<char>(n >> 24), static_cast<char>(n >> 16), static_cast<char>(n >> 8), static_cast<char>(n)};
}

const Bytef* bytes_of(const std::string& text) {
    return reinterpret_cast<const Bytef*>(text.data());
}

}  // namespace

std::string png_chunk(const std::string& type, const std::string& data) {
    const std::string checked = type + data;
    return big_endian(data.size()) + checked + big_endian(crc32_z(0, bytes_of(checked), checked.size()));
}

std::string png_file(const PngHeader& header, const std::string& scanlines, const std::string& chunks) {
    uLongf size = compressBound(scanlines.size());
    std::string packed(size, '\0');
    compress(reinterpret_cast<Bytef*>(packed.data()), &size, bytes_of(scanlines), scanlines.size());
    const std::string fields{header.depth, header.colour_type, 0, 0, static_cast<char>(header.interlaced)};
    return "\x89PNG\r\n\x1a\n" + png_chunk("IHDR", big_endian(header.width) + big_endian(header.height) + fields) +
           chunks + png_chunk("IDAT", packed.substr(0, size)) + png_chunk("IEND", "");
}

}  // namespace holdfast::test
