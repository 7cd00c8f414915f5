#include "client/io/loop/worker.h"

#include <gtest/gtest.h>

#include <future>

#include "client/io/loop/loop.h"

namespace holdfast {
namespace {

TEST(Worker, ASlowJobHoldsUpItsOwnLaneAndJobsThatRunAloneButNoOtherLane) {
    Loop loop;
    std::promise<void> gate;
    Worker worker(loop);
    std::vector<std::string> order;
    const auto note = [&](const char* name) { order.emplace_back(name); };
    worker.run(
        "a",
        [opened = gate.get_future().share()] {
            opened.wait();
            return "slow";
        },
        note);
    worker.run("a", [] { return "same lane"; }, note);
    worker.run("b", [] { return "other lane"; }, note);
    worker.run([] { return "alone"; }, note);
    worker.run("b", [] { return "later"; }, note);
    while (order.empty()) loop.run_once();
    gate.set_value();
    while (order.size() < 5) loop.run_once();
    EXPECT_EQ(order, (std::vector<std::string>{"other lane", "slow", "same lane", "alone", "later"}));
}

TEST(Worker, ADirectorysLaneIncludesThoseOfItsFilesAndNoOthers) {
    Loop loop;
    std::promise<void> gate;
    Worker worker(loop);
    std::vector<std::string> order;
    const auto note = [&](const char* name) { order.emplace_back(name); };
    const auto slow = [opened = gate.get_future().share()] {
        opened.wait();
        return "file";
    };
    worker.run("a/x", slow, note);
    worker.run("a", [] { return "directory"; }, note);
    worker.run("a/y", [] { return "later file"; }, note);
    worker.run("ab/x", [] { return "other"; }, note);
    while (order.empty()) loop.run_once();
    gate.set_value();
    while (order.size() < 4) loop.run_once();
    EXPECT_EQ(order, (std::vector<std::string>{"other", "file", "directory", "later file"}));
}

}  // namespace
}  // namespace holdfast
