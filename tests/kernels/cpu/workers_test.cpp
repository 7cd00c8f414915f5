#include "kernels/cpu/workers.h"

#include <gtest/gtest.h>

#include <latch>
#include <set>

namespace holdfast::kernels {
namespace {

TEST(Workers, VisitEachIndexOnceInEveryRound) {
    Workers workers(4);
    for (const std::size_t count : {0, 1, 3, 1000, 2}) {
        std::vector<int> visits(count);
        workers.for_each(count, [&](std::size_t i) { ++visits[i]; });
        EXPECT_EQ(visits, std::vector<int>(count, 1));
    }
}

TEST(Workers, RunAtTheSameTime) {
    Workers workers(3);
    std::latch everyone(3);
    std::vector<std::thread::id> threads(3);
    workers.for_each(3, [&](std::size_t i) {
        threads[i] = std::this_thread::get_id();
        everyone.arrive_and_wait();
    });
    EXPECT_EQ(std::set(threads.begin(), threads.end()).size(), 3);
}

}  // namespace
}  // namespace holdfast::kernels
