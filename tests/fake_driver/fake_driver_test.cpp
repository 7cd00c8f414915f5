// The fake's behaviour towards applications. The tests of client/device cover what the client sees of it.
#include <gtest/gtest.h>

#include "tests/fake_driver/fake_gpus.h"
#include "tests/support/child.h"

namespace holdfast::test {
namespace {

Command user(const FakeGpus& gpus, const std::string& device, const std::string& mebibytes = "1") {
    return {{test_program("fake-gpu-user"), device, mebibytes}, gpus.environment()};
}

std::string first_words(Child& child) {
    EXPECT_TRUE(eventually([&] { return !child.out().empty() || !child.running(); }));
    return child.out() + child.err();
}

TEST(FakeDriver, CudaCountsInItsOwnOrderAndWithinTheMask) {
    const FakeGpus gpus({{.slot = 5}, {.slot = 2}, {.slot = 7}});
    Child plain(user(gpus, "0"));
    EXPECT_EQ(first_words(plain), "slot 5\n");

    Command command = user(gpus, "0");
    command.environment["CUDA_VISIBLE_DEVICES"] = uuid_of(7);
    Child masked(command);
    EXPECT_EQ(first_words(masked), "slot 7\n");
    EXPECT_EQ(gpus.slot_used_by(masked.pid()), 7);

    command.words[1] = "2";
    EXPECT_EQ(run(command).err, "CUDA_ERROR_INVALID_DEVICE\n");
}

TEST(FakeDriver, AResetKillsLiveContextsOnly) {
    FakeGpus gpus;
    Child before(user(gpus, "1"));
    ASSERT_EQ(first_words(before), "slot 1\n");
    gpus.reset(1);
    EXPECT_EQ(before.wait().err, "CUDA_ERROR_LAUNCH_FAILED\n");
    Child after(user(gpus, "1"));
    EXPECT_EQ(first_words(after), "slot 1\n");
}

TEST(FakeDriver, ProcessesShareACardsMemory) {
    const FakeGpus gpus;
    Child first(user(gpus, "0", "16000"));
    ASSERT_EQ(first_words(first), "slot 0\n");
    EXPECT_EQ(run(user(gpus, "0", "16000")).err, "CUDA_ERROR_OUT_OF_MEMORY\n");
}

}  // namespace
}  // namespace holdfast::test
