// The applications, given files that are too large or made to multiply the work of reading them.
#include <gmock/gmock.h>

#include "api/base/text.h"
#include "tests/app/denoise/png_files.h"
#include "tests/limits/cap.h"
#include "tests/support/child.h"
#include "tests/support/places.h"

namespace holdfast::test {
namespace {

using testing::HasSubstr;

class InputLimits : public testing::Test {
protected:
    // Its exit status and its error output.
    std::string outcome(const std::string& name, const std::string& line) const {
        Command command{{program(name), "--backend", "cpu", "--threads", "1"}, {}, directory.path()};
        for (const std::string_view word : split(line, ' ')) command.words.emplace_back(word);
        return within_mib(128, [&] {
            const Ended ended = run(command);
            return fmt::format("status {}: {}", ended.status, ended.err);
        });
    }

    std::string sum(const std::string& csv) const {
        spit(directory / "in.csv", csv);
        return outcome("holdfast-pairsum", "in.csv out.csv --kernel distance --k 1");
    }

    // It takes no room on the disk.
    void make_huge(const char* name) const {
        spit(directory / name, "");
        std::filesystem::resize_file(directory / name, std::uintmax_t{20} << 30);
    }

    TempDir directory;
};

TEST_F(InputLimits, AHugeFileIsRefusedUnread) {
    make_huge("huge");
    const auto refusal = [](const char* bytes) {
        return AllOf(HasSubstr("status 1"), HasSubstr(fmt::format("huge: larger than {} bytes", bytes)));
    };
    EXPECT_THAT(outcome("holdfast-pairsum", "huge out.csv --kernel distance --k 1"), refusal("10738466816"));
    EXPECT_THAT(outcome("holdfast-denoise", "huge out.png --h 10"), refusal("2300000000"));
    EXPECT_THAT(outcome("holdfast-lucas", "--worktodo huge"), refusal("16777216"));
    EXPECT_THAT(outcome("holdfast-lucas", "127 --results huge"), refusal("268435456"));
}

TEST_F(InputLimits, AHugeCheckpointIsPassedOver) {
    make_huge("saved.a");
    EXPECT_THAT(
        outcome("holdfast-lucas", "127 --checkpoint saved"),
        AllOf(HasSubstr("status 0"), HasSubstr("saved.a: larger than 5368709120 bytes; starting from the beginning")));
}

TEST_F(InputLimits, AnEndlessInputEndsWithTheMemory) {
    if (!caps_are_set()) GTEST_SKIP() << "no cap is set under a sanitizer";
    EXPECT_THAT(outcome("holdfast-pairsum", "/dev/zero out.csv --kernel distance --k 1"),
                AllOf(HasSubstr("status 1"), HasSubstr("too little memory")));
}

TEST_F(InputLimits, CsvLinesAndNumbers) {
    EXPECT_THAT(sum("1,2,3,4\n" + std::string(8 << 20, ',')), HasSubstr("line 2: it is longer than 1 MiB"));
    EXPECT_THAT(sum("1;2;3;4\n1;2;3;1" + repeated(".000", 250'000)), HasSubstr("which is not a number"));
}

TEST_F(InputLimits, AWideHeaderDoesNotMultiplyTheRows) {
    EXPECT_THAT(sum("x,y,z" + repeated(",q", 200'000) + "\n" + repeated("1,2,3\n", 200'000)),
                HasSubstr("no column is named b"));
}

TEST_F(InputLimits, AHeaderCannotClaimWhatIsNotThere) {
    const std::string header = "{'descr': '<f8', 'fortran_order': False, 'shape': (4611686018427387904, 4), }\n";
    spit(directory / "in.npy", std::string("\x93NUMPY\x01\0", 8) + static_cast<char>(header.size()) + '\0' + header);
    EXPECT_THAT(outcome("holdfast-pairsum", "in.npy out.npy --kernel distance --k 1"), HasSubstr("the bytes for 0 of"));
    spit(directory / "vast.png", png_file({100'000, 100'000, 8, 0}, "x"));
    EXPECT_THAT(outcome("holdfast-denoise", "vast.png out.png --h 10"),
                HasSubstr("is too large: it has 100000 x 100000"));
    spit(directory / "hollow.png", png_file({16'000, 16'000, 16, 6}, "x"));
    EXPECT_THAT(outcome("holdfast-denoise", "hollow.png out.png --h 10"), HasSubstr("too little data"));
}

}  // namespace
}  // namespace holdfast::test
