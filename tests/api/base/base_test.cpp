#include <gtest/gtest.h>

#include "api/base/text.h"
#include "api/base/time.h"
#include "api/os/files.h"
#include "tests/support/places.h"

namespace holdfast {
namespace {

TEST(Text, NumbersMustFillTheText) {
    EXPECT_EQ(parse_integer(" +42\n"), 42);
    EXPECT_EQ(parse_real("-1.5e3"), -1500);
    for (const char* bad : {"", "4.0", "4x", "+-4"}) EXPECT_FALSE(parse_integer(bad)) << bad;
    for (const char* bad : {"", "1,5", "nan", "inf", "1e999"}) EXPECT_FALSE(parse_real(bad)) << bad;
}

TEST(Text, PrintableKeepsLettersAndDefusesControls) {
    EXPECT_EQ(printable("Zoë\x1b[2J\n\xc2\x9b"), "Zoë\\x1b[2J\\x0a\\x9b");
    EXPECT_EQ(printable("a\xff\xed\xa0\x80"), "a\uFFFD\uFFFD\uFFFD\uFFFD");
}

TEST(Time, ReadsAsPeopleSayIt) {
    EXPECT_EQ(describe(Seconds(0.25)), "250 ms");
    EXPECT_EQ(describe(Seconds(59.7)), "1 min");
    EXPECT_EQ(describe(Seconds(7800)), "2 h 10 min");
    EXPECT_EQ(describe_utc(from_unix_seconds(951868799)), "2000-02-29 23:59:59");
}

TEST(Files, WritingReplacesALinkInsteadOfFollowingIt) {
    const test::TempDir dir;
    test::spit(dir / "precious", "kept");
    std::filesystem::create_symlink(dir / "precious", dir / "file");
    ASSERT_TRUE(write_file(dir / "file", "new", Sync::yes));
    EXPECT_EQ(test::slurp(dir / "file"), "new");
    EXPECT_EQ(test::slurp(dir / "precious"), "kept");
}

TEST(Files, ErrorsNameTheFileAndTheCause) {
    const test::TempDir dir;
    const auto missing = read_file(dir / "absent");
    EXPECT_EQ(missing.error().kind, ErrorKind::not_found);
    EXPECT_TRUE(contains(missing.error().message, "absent: No such file"));
    test::spit(dir / "long", "12345");
    EXPECT_TRUE(contains(read_file(dir / "long", 4).error().message, "long: larger than 4 bytes"));
}

}  // namespace
}  // namespace holdfast
