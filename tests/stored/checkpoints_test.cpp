// Checkpoints as each release of the applications wrote them, resumed to the right result.
#include <gmock/gmock.h>

#include "api/base/text.h"
#include "api/runtime/record.h"
#include "app/denoise/frame.h"
#include "app/pairsum/npy.h"
#include "tests/kernels/denoise/reference.h"
#include "tests/kernels/pairsum/reference.h"
#include "tests/support/child.h"
#include "tests/support/places.h"

namespace holdfast::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class StoredCheckpoint : public testing::Test {
protected:
    StoredCheckpoint() { std::filesystem::copy(data_file("stored/checkpoints"), directory.path()); }

    // Gives what it printed.
    std::string resume(const std::string& name, const std::string& line, const std::string& percent) const {
        Command command{{program(name), "--backend", "cpu", "--threads", "1"}, {}, directory.path()};
        for (const std::string_view word : split(line, ' ')) command.words.emplace_back(word);
        const Ended ended = run(command);
        EXPECT_EQ(ended.status, 0) << ended.err;
        EXPECT_THAT(ended.err, HasSubstr("resumed from the checkpoint at " + percent + "%"));
        EXPECT_THAT(ended.err, Not(testing::AnyOf(HasSubstr("going back"), HasSubstr("other one"))));
        return ended.out;
    }

    TempDir directory;
};

TEST_F(StoredCheckpoint, Pairsum1) {
    resume("holdfast-pairsum", "pairsum.npy out.npy --kernel distance --k 2 --checkpoint pairsum-1", "33.3");
    const auto points = pairsum::read_npy(slurp(directory / "pairsum.npy"), Interaction::distance).value();
    const std::string bytes = slurp(directory / "out.npy");
    std::string_view data = std::string_view(bytes).substr(128);
    std::vector<float> sums(points.size());
    ASSERT_TRUE(runtime::take(data, std::span(sums)));
    EXPECT_LT(worst_error(points, Interaction::distance, 2, sums, points.size()), 1e-6);
}

// 2^9689 - 1 is prime, which a single wrong bit in the state would hide.
TEST_F(StoredCheckpoint, LucasLehmer1) {
    EXPECT_THAT(resume("holdfast-lucas", "9689 --json --checkpoint lucas-ll-1", "2.8"), HasSubstr("\"prime\":true"));
}

TEST_F(StoredCheckpoint, ProbablePrime1) {
    EXPECT_THAT(resume("holdfast-lucas", "9689 --prp --json --checkpoint lucas-prp-1", "2.8"),
                HasSubstr("\"prime\":true"));
}

TEST_F(StoredCheckpoint, Denoise1) {
    resume("holdfast-denoise", "denoise.png out.png --h 10 --checkpoint denoise-1", "20.0");
    const auto image = [&](const char* name) {
        return denoise::inspect_frame(directory / name, "").and_then(denoise::read_image).value();
    };
    const denoise::Image before = image("denoise.png");
    const denoise::Image after = image("out.png");
    ASSERT_EQ(after.format, before.format);
    EXPECT_LE(worst_gap({}, before.format, before.pixels, after.pixels, before.pixels.size()), 0.51);
}

}  // namespace
}  // namespace holdfast::test
