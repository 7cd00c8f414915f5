// Pictures: our own survey of a PNG file, and our use of libpng after it.
#include "api/runtime/record.h"
#include "app/denoise/image.h"
#include "tests/fuzz/target.h"

namespace holdfast::fuzz {
namespace {

// A changed chunk hardly ever has the right checksum.
std::string with_right_checksums(std::string bytes) {
    for (std::size_t at = 8; at + 12 <= bytes.size();) {
        std::size_t length = 0;
        for (std::size_t i = 0; i < 4; ++i) length = length << 8 | static_cast<unsigned char>(bytes[at + i]);
        if (at + 12 + length > bytes.size()) break;
        const std::uint32_t checksum = runtime::checksum(std::string_view(bytes).substr(at + 4, length + 4));
        at += length + 8;
        for (int shift = 24; shift >= 0; shift -= 8) bytes[at++] = static_cast<char>(checksum >> shift);
    }
    return bytes;
}

Result<denoise::Image> decode(std::string_view bytes) {
    const auto outline = denoise::outline_png(bytes);
    return outline ? denoise::decode_png(bytes, *outline) : fail(outline);
}

}  // namespace

void try_input(std::string_view bytes) {
    const auto image = decode(with_right_checksums(std::string(bytes)));
    if (!image) return require(!image.error().message.empty(), "a refusal has words");
    require(image->pixels.size() == image->format.bytes(), "the survey and libpng agree on the size");
    const auto again = denoise::encode_png(*image).and_then(decode);
    require(again && again->format == image->format && again->pixels == image->pixels && again->alpha == image->alpha &&
                again->notes == image->notes,
            "a picture can be written and read again");
}

}  // namespace holdfast::fuzz
