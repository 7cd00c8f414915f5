// Orders and settings take effect on what is running, and the latest one wins.
#include "tests/sim/scenario.h"

namespace holdfast::sim {
namespace {

class Obeying : public Scenario {
protected:
    void set_app_config(const AppConfig::App& app) {
        settings.app_configs["project.test"].apps = {app};
        if (client_is_up()) client().configure(settings);
    }
};

TEST_F(Obeying, GpuUsageAppliesToRunningTasksAndBackAgainWithNoRestartOfThoseThatStay) {
    const Site& site = begin({{.tasks = 6, .duration = 1000s}});
    const std::string first = wait_for_work(0).task;
    set_app_config({.name = "app", .gpu_usage = 0.5});
    run_for(3s);
    EXPECT_EQ(computing_on(0), 2);
    EXPECT_EQ(computing_on(1), 2);
    set_app_config({.name = "app", .gpu_usage = 1});
    run_for(3s);
    EXPECT_EQ(computing_on(0), 1);
    EXPECT_EQ(computing_on(1), 1);
    EXPECT_EQ(client().view(device(0)).used, whole_card);
    ASSERT_TRUE(finish());
    EXPECT_EQ(site.valid(), 6);
    EXPECT_EQ(stints_of(first).size(), 1U);
}

TEST_F(Obeying, ATimedPauseEndsByItselfAlsoAfterARestart) {
    begin({{.tasks = 2, .duration = 1000s}});
    wait_for_work(0);
    ASSERT_TRUE(client().suspend(project(), 1h));
    ASSERT_TRUE(client().suspend(task("app_1").id, 2h));
    kill_client();
    start_client();
    run_for(59min);
    EXPECT_TRUE(computer.processes.empty());
    run_for(2min);
    EXPECT_EQ(computer.processes.size(), 1U);
    run_for(1h);
    EXPECT_FALSE(task("app_1").suspended);
}

TEST_F(Obeying, AnOpenEndedSuspensionReplacesATimedOne) {
    begin({{}});
    wait_for_work(0);
    ASSERT_TRUE(client().suspend(project(), 2h));
    ASSERT_TRUE(client().command(project(), ProjectCommand::suspend));
    run_for(5h);
    EXPECT_EQ(idle_because(0), Why::project_suspended);
}

TEST_F(Obeying, AWorkerThatOpensAnotherCardLateIsCaughtWithinSeconds) {
    begin({{.tasks = 2, .duration = 1000s, .pick = Pick::always_the_first, .opens_card_after = 200s}});
    wait_for_work(0, 199s);
    EXPECT_EQ(count_in_log("was found running on"), 0);
    run_for(4s);
    EXPECT_GE(count_in_log("was found running on"), 1);
}

TEST_F(Obeying, ACpuVersionThatClaimsNoCpuCountsAsOne) {
    begin({{.usage = {.cpus = 0}, .tasks = 20}});
    run_for(50s);
    EXPECT_EQ(computer.processes.size(), 2U);
}

TEST_F(Obeying, ABackupProjectLimitedToOneTaskAtOnceHoldsAtMostTwo) {
    Site& site = add_site({{.tasks = 100, .duration = 8s}});
    site.share = 0;
    site.request_delay = 1s;
    site.has_work = false;
    start_client();
    run_for(10s);
    site.has_work = true;
    for (const bool of_project : {false, true}) {
        settings.app_configs["project.test"].project_max_concurrent = of_project ? 1 : 0;
        set_app_config({.name = "app", .max_concurrent = of_project ? 0 : 1});
        ASSERT_TRUE(client().command(project(), ProjectCommand::update));
        const auto holds_three = [&] {
            const auto& tasks = client().state().tasks;
            return std::count_if(tasks.begin(), tasks.end(), [](const auto& entry) { return !entry.second.outcome; }) >
                   2;
        };
        EXPECT_FALSE(run_until(holds_three, 2min));
    }
    EXPECT_GT(site.valid(), 20);
}

TEST_F(Obeying, APlainProgramIsDoneWhenItExitsWithZero) {
    const Site& site = begin({{.tasks = 1, .plain_program = true}});
    ASSERT_TRUE(finish(5min));
    EXPECT_EQ(site.valid(), 1);
    EXPECT_EQ(computer.stints.size(), 1U);
}

TEST_F(Obeying, OwnJobsAreFetchedAndRunThoughVolunteerWorkFillsTheBuffer) {
    Site& own =
        add_site({{.name = "own", .tasks = 0, .deadline = 8000h, .own_job = true}}, "http://127.0.0.1:9/holdfast/");
    begin({{.tasks = 1000, .duration = 1h}});
    run_for(20min);
    own.apps[0].tasks = 4;
    ASSERT_TRUE(client().command(client().find_project(own.url)->id, ProjectCommand::update));
    EXPECT_TRUE(run_until([&] { return own.valid() == 4; }, 6min));
}

}  // namespace
}  // namespace holdfast::sim
