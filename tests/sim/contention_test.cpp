// Deadlines, shares and the buffer where they pull against one another: under limits, exclusions and outages.
#include "tests/sim/scenario.h"

namespace holdfast::sim {
namespace {

class Crowded : public Scenario {
protected:
    Crowded() {
        computer.stride = 10min;
        checks_promises = false;
        settings.options.use_all_gpus = true;
    }

    static App endless(const std::string& name, Seconds duration, Seconds deadline, Usage usage = cards(1)) {
        return {.name = name,
                .usage = std::move(usage),
                .tasks = 99'999,
                .duration = duration,
                .checkpoint_every = 20min,
                .deadline = deadline};
    }

    static App some(int tasks, App app) {
        app.tasks = tasks;
        return app;
    }

    Site& join(std::vector<App> apps, double share = 100) {
        const std::string url = "http://" + apps.front().name + ".test/";
        Site& site = add_site(std::move(apps), url);
        site.share = share;
        if (client_is_up()) require(client().attach(url, "key", "").has_value(), "it does not attach");
        return site;
    }

    void set_buffer(double least_days, double additional_days) {
        settings.preferences.work_buf_min_days = least_days;
        settings.preferences.work_buf_additional_days = additional_days;
    }

    static int in_time(const Site& site, const std::string& app) {
        return static_cast<int>(std::count_if(site.reported.begin(), site.reported.end(), [&](const auto& entry) {
            const Outcome& outcome = entry.second.outcome;
            return entry.first.starts_with(app + "_") && outcome.succeeded() &&
                   outcome.time <= site.deadlines.at(entry.first);
        }));
    }
};

TEST_F(Crowded, TwoTasksThatAreBothShortOfTimeDoNotTakeTurns) {
    computer.gpus.pop_back();
    set_buffer(2, 0);
    const Site& later = join({some(1, endless("later", 20h, 30h))});
    start_client();
    run_for(1min);
    const Site& sooner = join({some(1, endless("sooner", 4h, 20h))});
    ASSERT_TRUE(finish(48h));
    EXPECT_EQ(in_time(later, "later"), 1);
    EXPECT_EQ(in_time(sooner, "sooner"), 1);
    EXPECT_LE(computer.stints.size(), 4U);
}

TEST_F(Crowded, TasksInLineBehindALimitAllStartInTime) {
    computer.gpus = {gpu(0, "fast", 24, 8, 2e13), gpu(1), gpu(2), gpu(3)};
    set_buffer(2, 0);
    settings.app_configs["line.test"].apps = {{.name = "line", .max_concurrent = 1}};
    App low = some(7, endless("line", 15h, 5 * 24h));
    low.estimate = 0.65;
    const Site& line = join({low}, 1);
    start_client();
    ASSERT_TRUE(run_until([&] { return line.sent.size() == 7; }));
    join({endless("brief", 3h, 24h)});
    run_for(6 * 24h);
    EXPECT_EQ(in_time(line, "line"), 7);
}

TEST_F(Crowded, CpuTasksMeetTheirDeadlinesThoughCardsWantTheProjectsOnlyPlace) {
    computer.cpus = 4;
    set_buffer(0.01, 0.1);
    settings.app_configs["brief.test"].project_max_concurrent = 1;
    const Site& site = join({endless("brief", 3h, 24h, cards(0.5)), endless("slow", 20h, 10 * 24h, {})});
    start_client();
    run_for(12 * 24h);
    EXPECT_GE(in_time(site, "slow"), 1);
    EXPECT_EQ(in_time(site, "slow") + in_time(site, "brief"), std::ssize(site.reported));
}

TEST_F(Crowded, ASlowCardThatAnswersFirstAfterARestartGetsNoTaskThatItWouldMakeLate) {
    computer.gpus = {gpu(0, "slow", 24, 8, 1e12), gpu(1)};
    set_buffer(0.5, 0);
    join({endless("long", 4h, 48h)});
    start_client();
    for (int restart = 0; restart < 12; ++restart) {
        run_for(1h);
        stop_client();
        start_client();
    }
    EXPECT_EQ(stints_on(0), 0);
    EXPECT_GE(stints_on(1), 12);
}

TEST_F(Crowded, ATaskThatHasToStartAgainLeavesACardThatIsNowTooSlow) {
    computer.gpus = {gpu(0, "slow", 24, 8, 2.5e12), gpu(1)};
    join({some(1, endless("long", 100h, 30 * 24h))}, 1000);
    start_client();
    run_for(1min);
    App app = some(1, endless("whole", 5h, 72h));
    app.checkpoint_every = 0s;
    const Site& site = join({app}, 1);
    for (int restart = 0; restart < 3; ++restart) {
        run_for(19h);
        stop_client();
        start_client();
    }
    run_for(24h);
    EXPECT_GE(stints_on(0), 1);
    EXPECT_EQ(in_time(site, "whole"), 1);
}

TEST_F(Crowded, ALimitedApplicationThatHasNotBeenSeenYetCannotArriveInAFlood) {
    computer.gpus = {gpu(0), gpu(1), gpu(2), gpu(3)};
    set_buffer(3, 0);
    settings.app_configs["small.test"].apps = {{.name = "line", .max_concurrent = 1}};
    const Site& site = join({endless("small", 5h, 7 * 24h), endless("line", 15h, 4 * 24h)});
    start_client();
    run_for(6 * 24h);
    EXPECT_GE(in_time(site, "line"), 3);
    EXPECT_EQ(in_time(site, "line") + in_time(site, "small"), std::ssize(site.reported));
}

TEST_F(Crowded, TwoLimitedProjectsDoNotBothWaitForTheOneFastCard) {
    computer.gpus = {gpu(0), gpu(1, "slow", 24, 8, 2.5e12)};
    for (const char* name : {"one", "two"}) {
        settings.app_configs[fmt::format("{}.test", name)].project_max_concurrent = 1;
        join({endless(name, 1h, 240h)});
    }
    start_client();
    run_for(10h);
    EXPECT_EQ(computing_on(0) + computing_on(1), 2);
}

TEST_F(Crowded, NoPlaceIsKeptForAnUrgentCpuTaskThatHasNoCpus) {
    computer.gpus.pop_back();
    computer.cpus = 4;
    set_buffer(2, 0);
    settings.app_configs["wide.test"].project_max_concurrent = 2;
    Site& site = join({some(3, endless("wide", 4h, 48h, {.cpus = 4})), some(0, endless("card", 1h, 240h))});
    start_client();
    ASSERT_TRUE(run_until([&] { return site.sent.size() == 3; }));
    timeline.skew += 30h;
    site.apps[1].tasks = 99;
    ASSERT_TRUE(client().command(project(), ProjectCommand::update));
    run_for(2h);
    EXPECT_EQ(computing_on(0), 1);
}

TEST_F(Crowded, AProjectsCpuTasksDoNotCostItItsShareOfTheCard) {
    computer.gpus.pop_back();
    set_buffer(0.01, 0);
    settings.app_configs["two.test"].project_max_concurrent = 2;
    const Site& two = join({endless("two", 90min, 5 * 24h), endless("cpu", 14h, 7 * 24h, {})});
    join({endless("free", 9h, 3 * 24h)});
    for (auto& [url, site] : internet.sites) {
        for (App& app : site.apps) app.spread = 0.15;
    }
    start_client();
    run_for(15 * 24h);
    EXPECT_NEAR(in_time(two, "two"), 120, 12);
}

TEST_F(Crowded, NorDoesALongBufferOfThem) {
    computer.gpus.pop_back();
    computer.cpus = 5;
    set_buffer(3, 0);
    settings.app_configs["one.test"].project_max_concurrent = 1;
    const Site& one = join({endless("one", 3h, 10 * 24h), endless("cpu", 6h, 3 * 24h, {})});
    join({endless("free", 3h, 10 * 24h)});
    start_client();
    run_for(15 * 24h);
    EXPECT_NEAR(in_time(one, "one"), 60, 9);
}

TEST_F(Crowded, ShortDeadlinesDoNotWinAProjectTheShareOfOneThatIsKeptOffACard) {
    set_buffer(0.5, 0.5);
    const Site& patient = join({endless("patient", 2h, 7 * 24h)});
    settings.options.exclusions.push_back({.project_url = patient.url, .device = "GPU-0"});
    join({endless("hasty", 5h, 24h)}, 200);
    start_client();
    run_for(15 * 24h);
    EXPECT_NEAR(in_time(patient, "patient"), 120, 18);
}

TEST_F(Crowded, LongTasksThatFillAShortBufferDoNotKeepAnotherProjectFromBeingAsked) {
    set_buffer(0.1, 0);
    Site& brief = join({endless("brief", 1h, 5 * 24h)});
    join({endless("long", 100h, 30 * 24h)});
    start_client();
    run_for(5h);
    brief.down = true;
    run_for(24h);
    brief.down = false;
    run_for(48h);
    EXPECT_GT(in_time(brief, "brief"), 40);
}

TEST_F(Crowded, HalfAnIdleCardIsNoReasonToFetchWholeCardTasksPastTheirDeadlines) {
    computer.gpus.push_back(gpu(2));
    set_buffer(3, 0);
    App half = some(1, endless("half", 200h, 230h, cards(0.5)));
    half.checkpoint_every = 0s;
    join({half});
    start_client();
    run_for(1h);
    const Site& brief = join({endless("brief", 3h, 24h)});
    run_for(72h);
    EXPECT_GT(in_time(brief, "brief"), 40);
    EXPECT_EQ(in_time(brief, "brief"), std::ssize(brief.reported));
}

TEST_F(Crowded, ASmallProjectDoesNotFillTheBufferWhileALargeOneIsDown) {
    set_buffer(3, 0);
    Site& large = join({endless("large", 1h, 24h)}, 100);
    const Site& small = join({endless("small", 1h, 7 * 24h)}, 10);
    start_client();
    run_for(48h);
    large.down = true;
    run_for(24h);
    EXPECT_EQ(computing_on(0) + computing_on(1), 2);
    EXPECT_LT(small.in_progress.size(), 24U);
    run_for(4 * 24h);
    EXPECT_GT(small.in_progress.size(), 100U) << "it is not waited for without end";
}

TEST_F(Crowded, WhatOneCardHasTooMuchOfCountsAgainstTheOthersBuffer) {
    set_buffer(2, 0);
    App low = endless("low", 1h, 14 * 24h);
    low.estimate = 0.6;
    const Site& first = join({low});
    settings.options.exclusions.push_back({.project_url = first.url, .device = "GPU-0"});
    start_client();
    run_for(3h);
    const Site& second = join({endless("exact", 1h, 14 * 24h)}, 1000);
    run_for(3h);
    EXPECT_EQ(computing_on(0) + computing_on(1), 2);
    EXPECT_LE(first.in_progress.size() + second.in_progress.size(), 2 * 48 + 2 + 2U);  // and two being reported
}

}  // namespace
}  // namespace holdfast::sim
