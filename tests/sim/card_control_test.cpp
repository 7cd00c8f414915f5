// Handing a card on, and what the user can do to one.
#include "tests/sim/scenario.h"

namespace holdfast::sim {
namespace {

class Handover : public Scenario {
protected:
    void SetUp() override { computer.gpus.pop_back(); }

    // From the end of the first task's computing to the start of the second.
    Seconds gap() { return stints_of("app_1").at(0).started - stints_of("app_0").at(0).stopped.value(); }
};

TEST_F(Handover, TheNextTaskStartsOnTheCue) {
    begin({{}});
    ASSERT_TRUE(finish());
    EXPECT_EQ(gap(), 0s);
}

TEST_F(Handover, NotInExclusiveMode) {
    computer.gpus[0].card.exclusive_mode = true;
    begin({{}});
    ASSERT_TRUE(finish());
    EXPECT_GE(gap(), 2s);
}

TEST_F(Handover, NotWhereMeasuredMemoryWouldNotFitTwice) {
    const Site& site = begin({{.card_memory_bytes = 15e9}});
    ASSERT_TRUE(finish());
    EXPECT_GE(gap(), 2s);
    EXPECT_EQ(computer.stints.size(), 4U);
    EXPECT_EQ(site.valid(), 4);
}

TEST_F(Handover, ACueThatProvesFalseStopsTheNewTaskAndIsNotTrustedAgain) {
    const Site& site = begin({{.exit_after_cue = 60s}});
    ASSERT_TRUE(finish());
    ASSERT_EQ(stints_of("app_1").size(), 2U);
    EXPECT_LT(stints_of("app_1")[0].stopped.value() - stints_of("app_1")[0].started, 11s);
    EXPECT_GE(stints_of("app_2").at(0).started - stints_of("app_1")[1].stopped.value(), 60s);
    EXPECT_EQ(site.valid(), 4);
}

TEST_F(Handover, TheCueIsNoProofOfSuccess) {
    const Site& site = begin({{.tasks = 1, .writes_output = false}});
    ASSERT_TRUE(finish());
    const Outcome& outcome = site.reported.at("app_0").outcome;
    EXPECT_EQ(outcome.state, ReportState::compute_error);
    EXPECT_EQ(outcome.file_faults.at(0).code, exit_code::output_absent);
}

using Stopping = Scenario;

TEST_F(Stopping, TakesLessThanAContainersTenSecondsThoughATaskIgnoresIt) {
    begin({{.tasks = 4}});
    wait_for_work(0).hung = true;
    wait_for_work(1);
    client().quit();
    EXPECT_TRUE(run_until([&] { return computer.on(1) == nullptr; }, 1s));
    EXPECT_TRUE(run_until([&] { return client().has_stopped(); }, 8s));
}

using CardControl = Scenario;

TEST_F(CardControl, APausedCardsTaskWaitsForItAlsoAcrossARestart) {
    begin({{.tasks = 20}});
    const std::string name = wait_for_work(0).task;
    ASSERT_TRUE(client().set_device_mode("GPU-0", DeviceMode::paused, 10min));
    run_for(1min);
    stop_client();
    start_client();
    run_for(8min);
    EXPECT_EQ(idle_because(0), Why::card_paused);
    EXPECT_EQ(computing_on(1), 1);
    EXPECT_EQ(stints_of(name).size(), 1U);
    run_for(65s);
    EXPECT_EQ(computer.on(0)->task, name);
}

TEST_F(CardControl, ADrainingCardFinishesItsTaskAndTakesNoOther) {
    begin({{.tasks = 6}});
    const std::string name = wait_for_work(0).task;
    ASSERT_TRUE(client().set_device_mode("GPU-0", DeviceMode::draining, {}));
    ASSERT_TRUE(finish());
    EXPECT_EQ(stints_on(0), 1);
    EXPECT_EQ(stints_of(name).size(), 1U);
    EXPECT_EQ(idle_because(0), Why::card_draining);
}

TEST_F(CardControl, AnExcludedCardsTaskMovesAndProjectsAreNotToldOfIt) {
    const Site& site = begin({{.tasks = 2}});
    const std::string name = wait_for_work(0).task;
    ASSERT_TRUE(client().set_device_mode("GPU-0", DeviceMode::excluded, {}));
    ASSERT_TRUE(finish());
    EXPECT_EQ(stints_of(name).at(1).cards[0], "GPU-1");
    EXPECT_EQ(stints_of(name)[1].from_work, 20s);
    EXPECT_EQ(site.requests.back().cards.at(0).count, 1);
}

TEST_F(CardControl, ATimedPauseEndsInTheModeThatWasThere) {
    begin({{.tasks = 20}});
    wait_for_work(0);
    ASSERT_TRUE(client().set_device_mode("GPU-0", DeviceMode::excluded, {}));
    ASSERT_TRUE(client().set_device_mode("GPU-0", DeviceMode::paused, 10s));
    run_for(1min);
    EXPECT_EQ(idle_because(0), Why::card_excluded);
    EXPECT_EQ(device(0).mode, DeviceMode::excluded);
}

TEST_F(CardControl, AHotCardPausesItsTaskInMemoryUntilItHasCooled) {
    settings.own.devices = {{.id = "GPU-0", .temperature_limit = 80}};
    begin({{.tasks = 2, .duration = 1000s}});
    wait_for_work(0);
    computer.gpus[0].temperature = computer.gpus[1].temperature = 81;
    run_for(5s);
    EXPECT_EQ(idle_because(0), Why::card_too_hot);
    EXPECT_EQ(computing_on(1), 1);
    computer.gpus[0].temperature = 77;
    run_for(1min);
    EXPECT_EQ(computing_on(0), 0);
    computer.gpus[0].temperature = 74;
    run_for(5s);
    EXPECT_EQ(computing_on(0), 1);
    EXPECT_EQ(computer.stints.size(), 2U);
}

TEST_F(CardControl, TelemetryIsSampledOnlyWhileSomeoneLooks) {
    begin({{}});
    wait_for_work(0);
    EXPECT_EQ(computer.watching, Watching::events);
    client().keep_telemetry_fresh();
    run_for(5s);
    EXPECT_EQ(device(0).telemetry.value().temperature_celsius, 50);
    run_for(30s);
    EXPECT_EQ(computer.watching, Watching::events);
    EXPECT_FALSE(device(0).telemetry) << "an old sample is not passed off as new";
    ASSERT_TRUE(finish());
    EXPECT_EQ(computer.watching, Watching::nothing);
}

TEST_F(CardControl, TheClientGivesWayToAUsersOwnJobAndComesBack) {
    begin({{.tasks = 2, .duration = 1000s}});
    const std::string name = wait_for_work(0).task;
    computer.want(0, true);
    run_for(1s);
    EXPECT_EQ(computer.on(0), nullptr);
    run_for(2h);
    EXPECT_EQ(idle_because(0), Why::card_wanted);
    computer.want(0, false);
    run_for(1s);
    EXPECT_EQ(computer.on(0)->task, name);
}

TEST_F(CardControl, ACardLockedByAnotherClientIsLeftToIt) {
    computer.gpus[0].locked_by_another = true;
    const Site& site = begin({{}});
    ASSERT_TRUE(finish(10min));
    EXPECT_EQ(stints_on(0), 0);
    EXPECT_EQ(site.valid(), 4);
}

}  // namespace
}  // namespace holdfast::sim
