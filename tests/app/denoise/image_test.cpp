// Every kind of PNG coming in and going out, and damaged ones.
#include "app/denoise/image.h"

#include <gmock/gmock.h>

#include "tests/app/denoise/png_files.h"

namespace holdfast::denoise {
namespace {

using namespace std::string_literals;
using test::png_chunk;
using test::png_file;
using testing::HasSubstr;

Result<Image> decode(const std::string& png) {
    return outline_png(png).and_then([&](const Outline& outline) { return decode_png(png, outline); });
}

std::string text_of(const std::vector<std::byte>& bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

struct Kind {
    const char* name;
    std::string png;
    Format format;
    std::string pixels;
    std::string alpha;
};

TEST(Png, ReadsEveryKindAndWritesItBack) {
    const std::string palette = png_chunk("PLTE", "abcdefghi");
    const std::vector<Kind> kinds{
        {"grey", png_file({2, 2, 8, 0}, "\0ab\0cd"s), {2, 2, 1, 1}, "abcd"},
        {"one bit", png_file({3, 1, 1, 0}, "\0\xa0"s), {3, 1, 1, 1}, "\xff\0\xff"s},
        {"four bits", png_file({2, 1, 4, 0}, "\0\x1e"s), {2, 1, 1, 1}, "\x11\xee"},
        {"grey and alpha", png_file({2, 1, 8, 4}, "\0aAbB"s), {2, 1, 1, 1}, "ab", "AB"},
        {"colour", png_file({2, 1, 8, 2}, "\0abcdef"s), {2, 1, 3, 1}, "abcdef"},
        {"colour and alpha", png_file({1, 2, 8, 6}, "\0abcA\0defB"s), {1, 2, 3, 1}, "abcdef", "AB"},
        {"palette", png_file({2, 1, 2, 3}, "\0\x80"s, palette), {2, 1, 3, 1}, "ghiabc"},
        {"palette and alpha",
         png_file({2, 1, 8, 3}, "\0\0\1"s, palette + png_chunk("tRNS", "A")),
         {2, 1, 3, 1},
         "abcdef",
         "A\xff"},
        {"clear grey", png_file({2, 1, 8, 0}, "\0ab"s, png_chunk("tRNS", "\0b"s)), {2, 1, 1, 1}, "ab", "\xff\0"s},
        {"deep grey", png_file({2, 1, 16, 0}, "\0abcd"s), {2, 1, 1, 2}, "badc"},
        {"deep with alpha", png_file({1, 1, 16, 6}, "\0abcdefAB"s), {1, 1, 3, 2}, "badcfe", "BA"},
        {"interlaced", png_file({3, 2, 8, 0, true}, "\0a\0c\0b\0def"s), {3, 2, 1, 1}, "abcdef"},
        {"bytes after the end", png_file({1, 1, 8, 0}, "\0a"s) + "more", {1, 1, 1, 1}, "a"},
    };
    for (const Kind& kind : kinds) {
        Result<Image> image = decode(kind.png);
        for (const char* when : {"as read", "as written"}) {
            ASSERT_TRUE(image) << kind.name << ": " << image.error().message;
            EXPECT_EQ(image->format, kind.format) << kind.name << " " << when;
            EXPECT_EQ(text_of(image->pixels), kind.pixels) << kind.name << " " << when;
            EXPECT_EQ(text_of(image->alpha), kind.alpha) << kind.name << " " << when;
            image = encode_png(*image).and_then(decode);
        }
    }
}

TEST(Png, KeepsNotesThatStayTrueAndAppliesNoGamma) {
    const std::string kept = png_chunk("gAMA", "\0\1\x86\xa0"s) + png_chunk("tEXt", "Author\0<me>"s);
    const Image image = decode(png_file({1, 1, 8, 0}, "\0a"s, kept + png_chunk("bKGD", "\0\0"s))).value();
    EXPECT_EQ(text_of(image.pixels), "a");
    const std::string written = encode_png(image).value();
    EXPECT_THAT(written, HasSubstr(kept));
    EXPECT_THAT(written, testing::Not(HasSubstr("bKGD")));
}

TEST(Png, NoticesEveryCutAndEveryFlippedBit) {
    const std::string png = png_file({2, 2, 8, 0}, "\0ab\0cd"s);
    for (std::size_t size = 4; size < png.size(); ++size) {
        EXPECT_THAT(outline_png(png.substr(0, size)).error().message, HasSubstr("cut off")) << size;
    }
    for (std::size_t bit = 0; bit < 8 * png.size(); ++bit) {
        std::string flipped = png;
        flipped[bit / 8] = static_cast<char>(flipped[bit / 8] ^ 1 << bit % 8);
        EXPECT_FALSE(outline_png(flipped)) << bit;
    }
}

TEST(Png, SaysWhatIsWrong) {
    for (const auto& [png, message] : std::vector<std::pair<std::string, const char*>>{
             {"", "is empty"},
             {"GIF89a", "is not a PNG file"},
             {"\xff\xd8\xff\xe0", "is a JPEG file"},
             {"\x89PNG\n\x1a\n....", "copied as text"},
             {"\x89PNG\r\n\x1a\n" + png_chunk("IEND", ""), "has no header"},
             {png_file({0, 4, 8, 0}, ""), "has 0 x 4 pixels"},
             {png_file({20'000, 20'000, 8, 2}, ""),
              "is too large: it has 20000 x 20000 pixels, and the most is 268435456"},
             {png_file({1'000'001, 1, 8, 2}, ""), "1000000 on a side"},
             {png_file({9000, 9000, 8, 2}, "\0abc"s), "too little data for 9000 x 9000"},
             {png_file({2, 2, 8, 0}, "\0ab"s), "is damaged: Not enough image data"},
             {png_file({2, 1, 8, 0}, "\7ab"s), "is damaged: bad adaptive filter"},
             {png_file({2, 1, 3, 0}, "\0a"s), "is damaged: Invalid IHDR"},
             {png_file({1, 1, 8, 3}, "\0\0"s), "Missing PLTE"},
             {png_file({1, 1, 8, 0}, "\0a"s, png_chunk("acTL", "\0\0\0\2\0\0\0\0"s)), "is animated"},
         }) {
        const Result<Image> image = decode(png);
        ASSERT_FALSE(image) << message;
        EXPECT_THAT(image.error().message, HasSubstr(message));
    }
}

}  // namespace
}  // namespace holdfast::denoise
