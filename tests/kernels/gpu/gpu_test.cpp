#include <gmock/gmock.h>

#include <bit>
#include <future>

#include "tests/kernels/backends.h"

namespace holdfast::kernels {

extern const Code test_dialect, test_wrong_card;

namespace {

using testing::HasSubstr;
using GpuLayer = test::OnBackend;

TEST_P(GpuLayer, RunsDoublesThroughSharedMemory) {
    std::vector<std::array<double, 2>> values(128);
    for (int i = 0; i < 128; ++i) values[i] = {i + 0x1p-40, -1.0 * i};
    const std::size_t bytes = values.size() * sizeof values[0];
    const Buffer first = gpu->allocate(bytes);
    const Buffer second = gpu->allocate(bytes);
    gpu->write<std::array<double, 2>>(first, values);
    gpu->launch(gpu->kernel(test_dialect, "reverse"), {2}, first, 0.5);
    gpu->copy(second, first, bytes);
    const auto read = gpu->read(second, std::span(values));
    ASSERT_TRUE(read) << read.error().message;
    for (int i = 0; i < 128; ++i) {
        EXPECT_EQ(values[i][0], 3 * ((i ^ 63) + 0x1p-40) + 0.5);
        EXPECT_EQ(values[i][1], -(i ^ 63));
    }
}

TEST_P(GpuLayer, CoversATwoDimensionalGrid) {
    std::array<unsigned, 2> results{};
    const Buffer buffer = gpu->allocate(sizeof results);
    gpu->write<unsigned>(buffer, results);
    gpu->launch(gpu->kernel(test_dialect, "survey"), {3, 5}, buffer);
    ASSERT_TRUE(gpu->read<unsigned>(buffer, results));
    EXPECT_EQ(results[0], 3 * 5 * 32);
    EXPECT_FLOAT_EQ(std::bit_cast<float>(results[1]), 16);
}

TEST_P(GpuLayer, CopiesFromOtherThreads) {
    std::array<unsigned, 2> results{100, 0};
    const Buffer buffer = gpu->allocate(sizeof results);
    ASSERT_TRUE(std::async(std::launch::async, [&] { return gpu->send(buffer, as_bytes(std::span(results))); }).get());
    gpu->launch(gpu->kernel(test_dialect, "survey"), {2}, buffer);
    ASSERT_TRUE(gpu->finish());
    const auto bytes = as_writable_bytes(std::span(results));
    ASSERT_TRUE(std::async(std::launch::async, [&] { return gpu->fetch(buffer, bytes); }).get());
    EXPECT_EQ(results[0], 100 + 2 * 32);
}

TEST_P(GpuLayer, AProgramForAnotherCardFailsInTheDriversWords) {
    gpu->launch(gpu->kernel(test_wrong_card, "mark"), {1}, gpu->allocate(4));
    const auto finished = gpu->finish();
    if (finished && GetParam() == "cuda") GTEST_SKIP() << "this card has the one architecture that the program is for";
    ASSERT_FALSE(finished);
    EXPECT_EQ(finished.error().kind, Fault::Kind::unsuited);
    EXPECT_THAT(finished.error().message,
                HasSubstr(GetParam() == "cuda" ? "no kernel image is available" : "CL_BUILD_PROGRAM_FAILURE"));
}

TEST_P(GpuLayer, TheFirstFaultSticks) {
    const Buffer buffer = gpu->allocate(gpu->info().max_buffer_bytes + 1);
    gpu->launch(gpu->kernel(test_dialect, "absent"), {1}, buffer);
    std::array<unsigned, 1> value{};
    const auto read = gpu->read<unsigned>(buffer, value);
    ASSERT_FALSE(read);
    EXPECT_THAT(read.error().message, HasSubstr("the job is too large for " + gpu->info().name));
}

INSTANTIATE_TEST_SUITE_P(, GpuLayer, testing::Values("opencl", "cuda"), GpuLayer::name);

}  // namespace
}  // namespace holdfast::kernels
