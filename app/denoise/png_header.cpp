// Checks a PNG file and reads its header, without decoding it.
#include <png.h>

#include <algorithm>
#include <array>

#include "api/runtime/record.h"
#include "app/denoise/image.h"

namespace holdfast::denoise {
namespace {

using kernels::denoise::max_pixels;
using kernels::denoise::max_side;

constexpr std::string_view signature = "\x89PNG\r\n\x1a\n";
constexpr std::size_t chunk_frame_bytes = 12;  // length, type and checksum
constexpr std::size_t header_bytes = 13;
constexpr std::uint64_t best_deflate_ratio = 1032;
constexpr std::array<std::string_view, 10> kept_types{"cHRM", "cICP", "eXIf", "gAMA", "iCCP",
                                                      "iTXt", "pHYs", "sRGB", "tEXt", "zTXt"};

std::uint32_t number_at(std::string_view bytes, std::size_t place) {
    return png_get_uint_32(reinterpret_cast<png_const_bytep>(bytes.data() + place));
}

// libpng judges the rest of the header when it unpacks the file.
Result<Format> format_of(std::string_view header, std::uint64_t packed_bytes) {
    const auto depth = static_cast<unsigned char>(header[8]);
    const Format format{number_at(header, 0), number_at(header, 4), (header[9] & PNG_COLOR_MASK_COLOR) != 0 ? 3U : 1U,
                        depth == 16 ? 2U : 1U};
    const std::uint64_t pixels = std::uint64_t{format.width} * format.height;
    if (pixels == 0) return fail("is damaged: it says that it has {} x {} pixels", format.width, format.height);
    if (pixels > max_pixels || std::max(format.width, format.height) > max_side) {
        return fail("is too large: it has {} x {} pixels, and the most is {} in all and {} on a side", format.width,
                    format.height, max_pixels, max_side);
    }
    if (pixels * depth / 8 > packed_bytes * best_deflate_ratio) {
        return fail("is damaged: it has too little data for {} x {} pixels", format.width, format.height);
    }
    return format;
}

}  // namespace

Result<Outline> outline_png(std::string_view bytes) {
    if (bytes.empty()) return fail("is empty");
    if (bytes.starts_with("\xff\xd8\xff")) return fail("is a JPEG file; convert it to PNG");
    if (!bytes.starts_with(signature.substr(0, 4))) return fail("is not a PNG file");
    if (!signature.starts_with(bytes.substr(0, signature.size()))) {
        return fail("is damaged: its signature is wrong, as when a file is copied as text");
    }
    Outline outline;
    std::string_view header;
    std::string checksums;
    std::uint64_t packed_bytes = 0;
    std::size_t place = signature.size();
    for (std::string_view type; type != "IEND";) {
        if (place + chunk_frame_bytes > bytes.size() ||
            place + chunk_frame_bytes + number_at(bytes, place) > bytes.size()) {
            return fail("is damaged: it is cut off after {} bytes", bytes.size());
        }
        const std::string_view checked = bytes.substr(place + 4, std::size_t{4} + number_at(bytes, place));
        const std::string_view data = checked.substr(4);
        const std::uint32_t checksum = runtime::checksum(checked);
        type = checked.substr(0, 4);
        if (checksum != number_at(bytes, place + 4 + checked.size())) {
            return fail("is damaged: the checksum of its {} chunk at byte {} is wrong", type, place);
        }
        if (header.empty()) {
            if (type != "IHDR" || data.size() != header_bytes) return fail("is damaged: it has no header");
            header = data;
        }
        if (type == "acTL") return fail("is animated; save its frames in a folder, and denoise that");
        if (type == "IDAT") packed_bytes += data.size();
        if (std::find(kept_types.begin(), kept_types.end(), type) != kept_types.end()) {
            outline.notes.push_back({std::string(type), std::string(data)});
        }
        runtime::append(checksums, checksum);
        place += chunk_frame_bytes + data.size();
    }
    outline.fingerprint = runtime::checksum(checksums);
    return format_of(header, packed_bytes).map([&](const Format& format) {
        outline.format = format;
        return std::move(outline);
    });
}

}  // namespace holdfast::denoise
