// On a host with many cards, events share plans, and no card waits for that.
#include "tests/sim/scenario.h"

namespace holdfast::sim {
namespace {

class Pace : public Scenario {
protected:
    Pace() {
        computer.gpus.clear();
        for (int index = 0; index < 64; ++index) computer.gpus.push_back(gpu(index));
        computer.cpus = 64;
        settings.options.max_file_xfers = settings.options.max_file_xfers_per_project = 64;
        checks_promises = false;
    }

    // The tasks' lengths differ, so that they end one by one.
    Site& begin_short_tasks(int tasks) {
        return begin({{.tasks = tasks, .duration = 8s, .checkpoint_every = 2s, .spread = 0.5}});
    }
};

TEST_F(Pace, ATaskCostsAboutOnePlan) {
    begin_short_tasks(1000);
    ASSERT_TRUE(run_until([&] { return computer.stints.size() >= 200; }));
    const int before = computer.plans;
    ASSERT_TRUE(run_until([&] { return computer.stints.size() >= 700; }));
    EXPECT_LT(computer.plans - before, 500 * 3 / 2);
}

TEST_F(Pace, EachCardIsHandedOnAtOnceAndEveryResultArrives) {
    const Site& site = begin_short_tasks(600);
    ASSERT_TRUE(finish());
    EXPECT_EQ(site.valid(), 600);
    std::map<DeviceId, MonoTime> free_since;
    int handovers = 0;
    for (const auto& [pid, stint] : computer.stints) {
        if (const auto free = free_since.find(stint.cards.at(0)); free != free_since.end()) {
            EXPECT_LT((stint.started - free->second).count(), 0.1) << stint.task;
            ++handovers;
        }
        free_since[stint.cards[0]] = stint.stopped.value();
    }
    EXPECT_EQ(handovers, 600 - 64);
    EXPECT_EQ(client().busy_periods().size(), 600U);
}

}  // namespace
}  // namespace holdfast::sim
