#include "client/io/loop/loop.h"

#include <gtest/gtest.h>

#include <thread>

#include "client/io/loop/worker.h"

namespace holdfast {
namespace {

TEST(Loop, AnActionMayDestroyItsOwnWatch) {
    Loop loop;
    std::string seen;
    Watch timer;
    timer = Watch::timer(loop, [&, text = std::string(100, 'x')] {
        timer = Watch();
        seen = text;
        loop.stop();
    });
    timer.fire_after(Seconds(0));
    loop.run();
    EXPECT_EQ(seen, std::string(100, 'x'));
}

TEST(Worker, WorksElsewhereAndAnswersOnTheLoopInOrder) {
    Loop loop;
    Worker worker(loop);
    std::vector<int> order;
    for (int i = 0; i < 3; ++i) {
        worker.run([] { return std::this_thread::get_id(); },
                   [&order, i](std::thread::id where) {
                       EXPECT_NE(where, std::this_thread::get_id());
                       order.push_back(i);
                   });
    }
    while (order.size() < 3) loop.run_once();
    EXPECT_EQ(order, (std::vector{0, 1, 2}));
}

}  // namespace
}  // namespace holdfast
