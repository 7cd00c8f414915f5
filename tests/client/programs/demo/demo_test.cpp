#include <gmock/gmock.h>

#include <cmath>

#include "client/programs/demo/sample.h"
#include "tests/client/programs/cli/user.h"

namespace holdfast::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;

class Demo : public testing::Test, public User {
protected:
    void TearDown() override {
        EXPECT_THAT(processes(), IsEmpty());
        EXPECT_TRUE(is_empty(home / "tmp"));
    }
};

TEST_F(Demo, KillsATaskSeesItResumeAndChecksTheResult) {
    const Ended ended = run(command("holdfast-demo", {}));
    EXPECT_EQ(ended.status, 0) << ended.out << ended.err;
    EXPECT_THAT(ended.out, AllOf(HasSubstr("Killed pairsum-1_"), HasSubstr("holdfast: resumed from the checkpoint at"),
                                 HasSubstr("The history says"), HasSubstr("agree with float64"),
                                 HasSubstr("M19937 is prime"), HasSubstr("the noise in a picture")));
}

TEST_F(Demo, FailsIfThereWasNoCheckpointToResumeFrom) {
    const Ended ended = run(command("holdfast-demo", {"--points", "100"}));
    EXPECT_EQ(ended.status, 1);
    EXPECT_THAT(ended.err, HasSubstr("use more --points"));
}

TEST_F(Demo, ClearsUpAfterCtrlC) {
    Child demo(command("holdfast-demo", {"--points", "4000000"}));
    ASSERT_TRUE(eventually([&] { return processes().contains("holdfast-task"); }));
    demo.signal(SIGINT);
    EXPECT_EQ(demo.wait().status, 130);
}

TEST(DemoCheck, TellsRightSumsFromWrongOnes) {
    const std::vector<demo::Point> points{{0, 0, 0, 1}, {0.25F, 0, 0, 1}};
    const auto npy_of = [](std::vector<float> values) {
        return std::string("\x93NUMPY\x01\x00  {'descr': '<c8', 'shape': (2,)}\n", 42)
            .append(reinterpret_cast<const char*>(values.data()), 4 * values.size());
    };
    const float real = 1 + std::cos(2.5F);
    const float imaginary = std::sin(2.5F);
    EXPECT_TRUE(demo::check_sums(points, npy_of({real, imaginary, real, imaginary})));
    EXPECT_FALSE(demo::check_sums(points, npy_of({real, imaginary, real, imaginary + 1e-4F})));
    EXPECT_FALSE(demo::check_sums(points, npy_of({NAN, imaginary, real, imaginary})));
    EXPECT_FALSE(demo::check_sums(points, npy_of({real, imaginary})));
}

}  // namespace
}  // namespace holdfast::test
