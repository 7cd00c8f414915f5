#include "app/denoise/image.h"

#include <png.h>
#include <zlib.h>

#include <array>
#include <bit>
#include <cstring>
#include <span>

namespace holdfast::denoise {
namespace {

static_assert(std::endian::native == std::endian::little, "16-bit samples are swapped without asking");

// Owns libpng's state, and turns its longjmps into results.
class Codec {
public:
    enum class Direction { read, write };

    explicit Codec(Direction direction)
        : direction_(direction),
          png_((direction == Direction::read ? png_create_read_struct : png_create_write_struct)(
              PNG_LIBPNG_VER_STRING, this, give_up, ignore)),
          info_(png_create_info_struct(png_)) {}
    Codec(const Codec&) = delete;
    Codec& operator=(const Codec&) = delete;
    ~Codec() {
        if (direction_ == Direction::read) png_destroy_read_struct(&png_, &info_, nullptr);
        if (direction_ == Direction::write) png_destroy_write_struct(&png_, &info_);
    }

    // A failure jumps out of `calls`, so it must own nothing that has a destructor.
    template <class Calls>
    Status attempt(const Calls& calls) {
        if (info_ == nullptr) throw std::bad_alloc();
        if (setjmp(png_jmpbuf(png_)) != 0) return fail("{}", message_.data());
        calls(png_, info_);
        return {};
    }

private:
    static void give_up(png_structp png, png_const_charp message) {
        auto& kept = static_cast<Codec*>(png_get_error_ptr(png))->message_;
        std::strncpy(kept.data(), message, kept.size() - 1);
        png_longjmp(png, 1);
    }

    static void ignore(png_structp /*png*/, png_const_charp /*warning*/) {}

    Direction direction_;
    std::array<char, 256> message_{};
    png_structp png_;
    png_infop info_;
};

void read_bytes(png_structp png, png_bytep to, std::size_t count) {
    auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
    if (count > rest.size()) png_error(png, "it is cut off");
    std::memcpy(to, rest.data(), count);
    rest.remove_prefix(count);
}

void write_bytes(png_structp png, png_bytep from, std::size_t count) {
    try {
        static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<const char*>(from), count);
        return;
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the jump must not start inside a handler
    }
    png_error(png, "there is too little memory");
}

// `pixels` comes with each pixel's alpha behind it.
void take_out_alpha(Image& image) {
    const std::size_t sample = image.format.sample_bytes;
    const std::size_t colour = sample * image.format.channels;
    image.alpha.resize(image.format.bytes() / image.format.channels);
    const std::byte* from = image.pixels.data();
    std::byte* to = image.pixels.data();
    for (auto alpha = image.alpha.begin(); alpha != image.alpha.end();) {
        for (std::size_t i = 0; i < colour; ++i) *to++ = *from++;
        for (std::size_t i = 0; i < sample; ++i) *alpha++ = *from++;
    }
    image.pixels.resize(image.format.bytes());
}

// `room` is for a row with alpha.
const std::byte* row_to_write(const Image& image, std::size_t y, std::span<std::byte> room) {
    const std::byte* from = &image.pixels[y * image.format.row_bytes()];
    if (image.alpha.empty()) return from;
    const std::size_t sample = image.format.sample_bytes;
    const std::size_t colour = sample * image.format.channels;
    const std::byte* alpha = &image.alpha[y * image.format.width * sample];
    for (auto to = room.begin(); to != room.end();) {
        for (std::size_t i = 0; i < colour; ++i) *to++ = *from++;
        for (std::size_t i = 0; i < sample; ++i) *to++ = *alpha++;
    }
    return room.data();
}

std::vector<std::byte> some_rows(const std::vector<std::byte>& plane, std::size_t height, Rows rows) {
    const std::size_t row_bytes = plane.size() / height;
    const auto part = std::span(plane).subspan(rows.first * row_bytes, rows.count * row_bytes);
    return {part.begin(), part.end()};
}

}  // namespace

Result<Image> decode_png(std::string_view bytes, Outline outline) {
    Image image{.format = outline.format, .notes = std::move(outline.notes)};
    Codec codec(Codec::Direction::read);
    int passes = 1;
    std::size_t row_bytes = 0;
    Status read = codec.attempt([&](png_structp png, png_infop info) {
        png_set_read_fn(png, &bytes, read_bytes);
        png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);  // the outline has the notes
        png_read_info(png, info);
        png_set_expand(png);
        png_set_swap(png);
        passes = png_set_interlace_handling(png);
        png_read_update_info(png, info);
        row_bytes = png_get_rowbytes(png, info);
    });
    if (read) {
        image.pixels.resize(row_bytes * image.format.height);
        read = codec.attempt([&](png_structp png, png_infop info) {
            for (int pass = 0; pass < passes; ++pass) {
                for (std::size_t y = 0; y < image.format.height; ++y) {
                    png_read_row(png, reinterpret_cast<png_bytep>(&image.pixels[y * row_bytes]), nullptr);
                }
            }
            png_read_end(png, info);
        });
    }
    if (!read) return fail("is damaged: {}", read.error().message);
    if (row_bytes > image.format.row_bytes()) take_out_alpha(image);
    return image;
}

Result<std::string> encode_png(const Image& image) {
    const Format& format = image.format;
    const int type =
        (format.channels == 3 ? PNG_COLOR_MASK_COLOR : 0) | (image.alpha.empty() ? 0 : PNG_COLOR_MASK_ALPHA);
    std::vector<std::byte> room(std::size_t{format.width} * (format.channels + 1) * format.sample_bytes);
    std::string bytes;
    const Status written = Codec(Codec::Direction::write).attempt([&](png_structp png, png_infop info) {
        png_set_write_fn(png, &bytes, write_bytes, [](png_structp /*png*/) {});
        png_set_IHDR(png, info, format.width, format.height, static_cast<int>(8 * format.sample_bytes), type,
                     PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
        // Compression takes far longer than denoising, and photographs gain little from a search for matches.
        png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_SUB);
        png_set_compression_strategy(png, Z_RLE);
        png_set_compression_buffer_size(png, 1 << 16);
        png_write_info(png, info);
        for (const Chunk& note : image.notes) {
            png_write_chunk(png, reinterpret_cast<png_const_bytep>(note.type.data()),
                            reinterpret_cast<png_const_bytep>(note.data.data()), note.data.size());
        }
        png_set_swap(png);
        for (std::size_t y = 0; y < format.height; ++y) {
            png_write_row(png, reinterpret_cast<png_const_bytep>(row_to_write(image, y, room)));
        }
        png_write_end(png, nullptr);
    });
    if (!written) return fail("cannot make a PNG file: {}", written.error().message);
    return bytes;
}

Image strip_of(const Image& image, Rows rows, std::vector<std::byte> pixels) {
    Format format = image.format;
    format.height = rows.count;
    return {format, pixels.empty() ? some_rows(image.pixels, image.format.height, rows) : std::move(pixels),
            some_rows(image.alpha, image.format.height, rows), image.notes};
}

}  // namespace holdfast::denoise
