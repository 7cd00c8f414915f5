// Whose turn it is: shares, time slices, deadlines, and the kinds of task that are treated apart.
#include "tests/sim/scenario.h"

namespace holdfast::sim {
namespace {

class Turns : public Scenario {
protected:
    Turns() {
        computer.stride = 1min;
        computer.gpus.pop_back();
        computer.cpus = 1;
        settings.preferences.work_buf_min_days = 2;
    }

    Site& join(App app, double share = 100) {
        const std::string url = "http://" + app.name + ".test/";
        Site& site = add_site({std::move(app)}, url);
        site.share = share;
        if (client_is_up()) require(client().attach(url, "key", "").has_value(), "it does not attach");
        return site;
    }

    int computing(const std::string& app) const {
        int count = 0;
        for (const auto& [pid, process] : computer.processes)
            count += process.app.name == app && !process.paused && !process.cue ? 1 : 0;
        return count;
    }
};

TEST_F(Turns, ProjectsGetTheirShares) {
    const Site& large = join({.name = "large", .tasks = 9999, .duration = 1h, .checkpoint_every = 20min}, 300);
    const Site& small = join({.name = "small", .tasks = 9999, .duration = 1h, .checkpoint_every = 20min}, 100);
    start_client();
    run_for(100h);
    EXPECT_NEAR(large.valid(), 75, 4);
    EXPECT_NEAR(small.valid(), 25, 4);
}

TEST_F(Turns, AProjectThatMayRunOneTaskKeepsToTheFastCard) {
    settings.options.use_all_gpus = true;
    computer.gpus.push_back(gpu(1, "slow", 24, 8, 2.5e12));
    settings.app_configs["single.test"].project_max_concurrent = 1;
    const Site& single = join({.name = "single", .tasks = 9999, .duration = 1h, .checkpoint_every = 20min});
    join({.name = "free", .tasks = 9999, .duration = 1h, .checkpoint_every = 20min});
    start_client();
    run_for(100h);
    EXPECT_NEAR(single.valid(), 62, 4);
    for (const auto& [pid, stint] : computer.stints)
        EXPECT_FALSE(stint.task.starts_with("single") && stint.cards[0] == "GPU-1");
}

TEST_F(Turns, ATimeSliceEndsAtTheNextCheckpointAndLosesNothing) {
    join({.name = "one", .tasks = 1, .duration = 5h, .checkpoint_every = 25min});
    start_client();
    run_for(10min);
    const Site& other = join({.name = "two", .tasks = 1, .duration = 5h, .checkpoint_every = 25min});
    run_for(60min);
    EXPECT_EQ(computing("one"), 1) << "its slice is over, but its last checkpoint is 20 minutes old";
    run_for(6min);
    EXPECT_EQ(computing("two"), 1);
    EXPECT_EQ(count_in_log("Stopping one_0: preempted, so that http://two.test/ gets its resource share"), 1);
    const MonoTime before = now();
    ASSERT_TRUE(finish());
    EXPECT_EQ(other.valid(), 1);
    EXPECT_NEAR((now() - before + 76min) / 1min, 600, 2);
}

TEST_F(Turns, ATaskThatNeverCheckpointsKeepsItsCard) {
    join({.name = "one", .tasks = 1, .duration = 5h, .checkpoint_every = 0s});
    start_client();
    run_for(1min);
    join({.name = "two", .tasks = 1});
    ASSERT_TRUE(finish());
    EXPECT_EQ(stints_of("one_0").size(), 1U);
}

TEST_F(Turns, CpuTasksThatMayStayInMemoryArePausedForTheirTurn) {
    settings.preferences.leave_apps_in_memory = true;
    join({.name = "one", .usage = {}, .tasks = 1, .duration = 3h, .checkpoint_every = 10min});
    join({.name = "two", .usage = {}, .tasks = 1, .duration = 3h, .checkpoint_every = 10min});
    start_client();
    run_for(90min);
    EXPECT_EQ(computer.processes.size(), 2U);
    EXPECT_EQ(computing("one") + computing("two"), 1);
    ASSERT_TRUE(finish(5h));
    EXPECT_EQ(computer.stints.size(), 2U);
}

TEST_F(Turns, AnEarlyDeadlineGoesFirstAtTheNextCheckpoint) {
    join({.name = "long", .tasks = 1, .duration = 20h, .checkpoint_every = 10min}, 1000);
    start_client();
    run_for(5min);
    const Site& urgent =
        join({.name = "urgent", .tasks = 1, .duration = 1h, .checkpoint_every = 10min, .deadline = 6h}, 1);
    run_for(6min);
    EXPECT_EQ(computing("urgent"), 1);
    EXPECT_EQ(count_in_log("a task of http://urgent.test/ that could miss its deadline"), 1);
    run_for(62min);
    EXPECT_EQ(urgent.valid(), 1);
    EXPECT_NEAR(stints_of("long_0").at(1).from_work / 1min, 10, 0.1);
}

TEST_F(Turns, OrWithoutOneWhenItCannotWait) {
    const Site& patient = join({.name = "long", .tasks = 1, .duration = 20h, .checkpoint_every = 0s});
    start_client();
    run_for(5min);
    const Site& urgent =
        join({.name = "urgent", .tasks = 1, .duration = 1h, .checkpoint_every = 10min, .deadline = 6h});
    run_for(6h);
    EXPECT_EQ(urgent.valid(), 1);
    ASSERT_TRUE(finish());
    EXPECT_EQ(patient.valid(), 1);
}

TEST_F(Turns, AManyThreadedTaskIsNotStarvedAndNoCpuWaitsForIt) {
    computer.cpus = 4;
    join({.name = "single", .usage = {}, .tasks = 999, .duration = 3h, .checkpoint_every = 0s, .spread = 0.5});
    start_client();
    run_for(1min);
    const Site& wide = join({.name = "wide", .usage = {.cpus = 4}, .tasks = 1, .duration = 1h, .checkpoint_every = 0s});
    for (int step = 0; step < 60; ++step) {
        run_for(6min);
        ASSERT_EQ(computing("single") + 4 * computing("wide"), 4) << step;
    }
    EXPECT_EQ(wide.valid(), 1);
    EXPECT_EQ(stints_of("single_0").size(), 1U) << "it waited in memory";
}

TEST_F(Turns, ATaskThatHardlyUsesTheCpuRunsBesideTheRest) {
    join({.name = "heavy", .usage = {}, .duration = 5h});
    Site& sensor = join({.name = "sensor", .usage = {}, .tasks = 99, .duration = 1h, .checkpoint_every = 10min});
    sensor.edit_reply = [](SchedulerReply& reply) { reply.non_cpu_intensive = true; };
    sensor.most_in_progress = 1;
    settings.options.dont_suspend_nci = true;
    start_client();
    run_for(150min);
    EXPECT_EQ(computing("heavy") + computing("sensor"), 2);
    EXPECT_EQ(sensor.valid(), 2);
    EXPECT_EQ(client().view(*client().find_project(sensor.url)).not_asking.at("CPU").why, Why::one_at_a_time);
    ASSERT_TRUE(client().set_mode(ModeOf::computing, RunMode::never, {}));
    run_for(1min);
    EXPECT_EQ(computing("heavy"), 0);
    EXPECT_EQ(computing("sensor"), 1);
}

TEST_F(Turns, AContainerTaskIsNamedAndLeftWaiting) {
    const Site& site = join({.name = "box", .tasks = 1, .deadline = 1h, .plan_class = "cuda_docker"});
    start_client();
    run_for(5h);
    EXPECT_EQ(waits_because("box_0"), Why::needs_container);
    EXPECT_TRUE(computer.stints.empty() && site.reported.empty());
}

TEST_F(Turns, AnUnstartedTaskIsGivenBackAtItsDeadlineAndAStartedOneIsFinished) {
    const Site& site = join({.name = "app", .tasks = 2, .duration = 1h, .checkpoint_every = 1min, .deadline = 20h});
    start_client();
    run_for(10min);
    ASSERT_TRUE(client().set_mode(ModeOf::gpus, RunMode::never, 30h));
    run_for(19h);
    EXPECT_TRUE(site.reported.empty());
    ASSERT_TRUE(finish());
    EXPECT_EQ(site.reported.at("app_1").outcome.exit_status, exit_code::unstarted_late);
    EXPECT_TRUE(site.reported.at("app_0").outcome.succeeded());
}

TEST_F(Turns, ButNotWhileItsCardIsMissingWhateverElseItWaitsFor) {
    const Site& site = join({.name = "app", .tasks = 2, .duration = 1h, .checkpoint_every = 1min, .deadline = 20h});
    start_client();
    run_for(10min);
    computer.gpus[0].listed = false;
    ASSERT_TRUE(client().set_mode(ModeOf::computing, RunMode::never, {}));
    computer.announce_change();
    run_for(30h);
    EXPECT_TRUE(site.reported.empty());
}

TEST_F(Turns, UnlessTheUserLimitsHowLateItMayBe) {
    settings.options.max_overdue_days = 0.1;
    const Site& site = join({.name = "app", .tasks = 1, .duration = 5h, .checkpoint_every = 1min, .deadline = 1h});
    start_client();
    run_for(3h);
    EXPECT_TRUE(site.reported.empty());
    run_for(1h);
    EXPECT_THAT(site.reported.at("app_0").outcome.message, HasSubstr("max_overdue_days"));
}

TEST_F(Turns, AClockThatJumpsPastEveryDeadlineAbortsNothingEvenAcrossARestart) {
    settings.options.max_overdue_days = 0;
    const Site& site = join({.name = "app", .tasks = 6, .duration = 1h, .checkpoint_every = 10min});
    start_client();
    run_for(10min);
    timeline.skew = 24h * 365;
    run_for(2h);
    stop_client();
    start_client();
    ASSERT_TRUE(finish());
    EXPECT_EQ(site.valid(), 6);
}

TEST_F(Turns, OverTheDiskLimitNewTasksStartOneAtATime) {
    computer.cpus = 2;
    disk.slot_bytes = 9e7;
    settings.preferences.disk_max_used_gb = 0.05;
    const Site& site = join({.name = "app", .usage = {}, .duration = 1h, .checkpoint_every = 10min, .spread = 0.4});
    start_client();
    ASSERT_TRUE(run_until([&] { return site.valid() == 1; }));
    EXPECT_EQ(computing("app"), 1);
    EXPECT_EQ(waits_because("app_3"), Why::disk_in_use);
    ASSERT_TRUE(finish());
    EXPECT_EQ(site.valid(), 4);
}

TEST_F(Turns, AProjectMayHoldTasksToTheirMemoryBound) {
    computer.process_memory_bytes = 2e8;
    Site& site = join({.name = "app", .tasks = 1});
    site.edit_reply = [](SchedulerReply& reply) { reply.strict_memory_bound = true; };
    start_client();
    ASSERT_TRUE(finish());
    EXPECT_EQ(site.reported.at("app_0").outcome.exit_status, exit_code::memory_limit);
}

}  // namespace
}  // namespace holdfast::sim
