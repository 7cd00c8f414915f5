#include "app/denoise/frame.h"

namespace holdfast::denoise {
namespace {

// The largest picture, with 16-bit alpha and not packed at all, is a little over 2 GiB.
constexpr std::size_t max_file_bytes = 2'300'000'000;

struct PngFile {
    std::shared_ptr<const std::string> bytes;
    Outline outline;
};

Result<PngFile> open_png(const Path& file, std::shared_ptr<const std::string> bytes) {
    if (!bytes) {
        auto read = read_file(file, max_file_bytes);
        if (!read) return fail(read);
        bytes = std::make_shared<const std::string>(std::move(*read));
    }
    auto outline = outline_png(*bytes);
    if (!outline) return fail("{} {}", to_utf8(file), outline.error().message);
    return PngFile{std::move(bytes), std::move(*outline)};
}

Result<PngFile> reopen_png(const Frame& frame) {
    auto file = open_png(frame.in, frame.bytes);
    if (file && (file->outline.fingerprint != frame.fingerprint || file->outline.format != frame.piece.format)) {
        return fail("{} changed after the job began", to_utf8(frame.in));
    }
    return file;
}

}  // namespace

Result<Frame> inspect_frame(const Path& in, const Path& out, Keep keep) {
    return open_png(in, nullptr).map([&](const PngFile& file) {
        const Format& format = file.outline.format;
        return Frame{in,
                     out,
                     {format, {0, format.height}},
                     file.outline.fingerprint,
                     keep == Keep::bytes ? file.bytes : nullptr};
    });
}

Result<std::string> read_png(const Frame& frame) {
    return reopen_png(frame).map([](const PngFile& file) { return *file.bytes; });
}

Result<Image> read_image(const Frame& frame) {
    auto file = reopen_png(frame);
    if (!file) return fail(file);
    auto image = decode_png(*file->bytes, std::move(file->outline));
    if (!image) return fail("{} {}", to_utf8(frame.in), image.error().message);
    return image;
}

Status write_image(const Path& file, const Image& image) {
    return encode_png(image).and_then([&](const std::string& bytes) { return write_file(file, bytes, Sync::yes); });
}

}  // namespace holdfast::denoise
