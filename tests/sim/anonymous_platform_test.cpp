// app_info.xml: the user's programs in place of the project's, and slips that must cost nothing.
#include "tests/sim/scenario.h"

namespace holdfast::sim {
namespace {

AppInfo listing(const std::string& program, int number = 100, const std::string& plan_class = "cuda") {
    return {{{.name = program}},
            {{{.key = {"app", "", number, plan_class},
               .usage = cards(1),
               .flops = 1e13,
               .files = {{.file_name = program, .main_program = true}}}}}};
}

class OwnPrograms : public Scenario {
protected:
    OwnPrograms() { disk.files[mine] = "mine"; }

    void save(const std::optional<AppInfo>& info) {
        settings.app_infos.clear();
        if (info) settings.app_infos["project.test"] = *info;
        if (client_is_up()) client().configure(settings);
    }

    const std::string mine = "project.test/mine";
};

TEST_F(OwnPrograms, AreAllThatTheServerIsToldOfAndOutlastResetAndDetach) {
    save(listing("mine"));
    Site& site = begin({{}});
    EXPECT_EQ(wait_for_work(0).program, "mine");
    const SchedulerRequest& request = site.requests.front();
    EXPECT_THAT(request.host.platforms, testing::ElementsAre("anonymous"));
    ASSERT_EQ(request.versions.size(), 1U);
    EXPECT_EQ(request.versions[0].key.platform, "x86_64-pc-linux-gnu");
    EXPECT_EQ(request.cpu.work, 0s);
    ASSERT_TRUE(finish());
    EXPECT_EQ(site.valid(), 4);
    EXPECT_FALSE(site.downloads.contains("app"));

    site.apps[0].tasks = 6;
    ASSERT_TRUE(client().command(project(), ProjectCommand::reset));
    EXPECT_EQ(wait_for_work(0).program, "mine");
    save(std::nullopt);
    ASSERT_TRUE(client().command(project(), ProjectCommand::detach));
    run_for(1min);
    EXPECT_TRUE(client().state().projects.empty());
    EXPECT_TRUE(disk.files.contains(mine));
}

TEST_F(OwnPrograms, TakeOverQueuedTasksWhenSavedAndHandThemBack) {
    const Site& site = begin({{.tasks = 6}});
    EXPECT_EQ(wait_for_work(0).program, "app");
    save(listing("mine", 105));
    run_for(100s);
    EXPECT_EQ(wait_for_work(0).program, "mine");
    stop_client();
    save(std::nullopt);
    disk.files.erase(mine);
    start_client();
    EXPECT_EQ(wait_for_work(0).program, "app");
    ASSERT_TRUE(finish());
    EXPECT_EQ(site.valid(), 6);
    EXPECT_EQ(site.downloads.at("app"), 1);
}

TEST_F(OwnPrograms, NoSlipCostsATaskOrAFile) {
    save(listing("mine"));
    const Site& site = begin({{}});
    wait_for_work(0);
    stop_client();
    const auto files = disk.files;

    AppInfo spoilt = listing("mien");
    spoilt.versions[0].defect = "at line 9, it is missing";
    AppInfo without_card = listing("mine");
    without_card.versions[0].spec.usage = {};
    for (const AppInfo& slip : {AppInfo(), listing("mine", 105, "cuda_fast"), spoilt, without_card}) {
        save(slip);
        start_client();
        ASSERT_TRUE(client().command(project(), ProjectCommand::update));
        run_for(1h);
        EXPECT_EQ(client().state().tasks.size(), 4U);
        EXPECT_EQ(waits_because("app_0"), Why::no_program);
        EXPECT_EQ(waits_because("app_3"), Why::no_program);
        EXPECT_EQ(idle_because(0), Why::no_program);
        EXPECT_EQ(disk.files, files);
        stop_client();
    }
    EXPECT_EQ(count_in_log("Task app_0 and 3 more must wait, and nothing is deleted: app_info.xml"), 4);
    start_client();
    save(listing("mine"));
    ASSERT_TRUE(finish());
    EXPECT_EQ(site.valid(), 4);
    EXPECT_GE(stints_of("app_0").back().from_work, 20s);
}

TEST_F(OwnPrograms, TasksWaitForAProgramThatHasVanished) {
    save(listing("mine"));
    disk.files.erase(mine);
    const Site& site = begin({{}});
    run_for(2h);
    EXPECT_TRUE(site.reported.empty());
    disk.files[mine] = "mine";
    ASSERT_TRUE(finish());
    EXPECT_EQ(site.valid(), 4);
}

TEST_F(OwnPrograms, NeitherAMissingLibraryNorAWrongSpeedCostsATask) {
    disk.files["project.test/unlinked"] = "mine";
    save(listing("unlinked"));
    const Site& site = begin({{.duration = 10min}});
    run_for(2h);
    EXPECT_TRUE(site.reported.empty());
    AppInfo boastful = listing("mine");
    boastful.versions[0].spec.flops = 3e16;  // which would allow 200 s
    save(boastful);
    ASSERT_TRUE(finish());
    EXPECT_EQ(site.valid(), 4);
}

TEST_F(OwnPrograms, OneThatHasTheNameOfTheProjectsIsNeverReplaced) {
    Site& site = begin({{.tasks = 2}});
    ASSERT_TRUE(finish());
    disk.files["project.test/app"] = "patched";
    save(listing("app"));
    save(std::nullopt);
    site.edit_reply = [](SchedulerReply& reply) {
        reply.versions.push_back({.key = {"app", "x86_64-pc-linux-gnu", 200, "cuda"}});
        reply.release_files = {"app"};
    };
    ASSERT_TRUE(client().command(project(), ProjectCommand::update));
    run_for(1min);
    EXPECT_EQ(client().state().versions.size(), 1U);
    EXPECT_EQ(disk.files.at("project.test/app"), "patched");
}

TEST_F(OwnPrograms, AnUnknownApplicationInAppConfigIsNamedOnce) {
    settings.app_configs["project.test"].apps = {{"retired_search", 4}, {"app", 1}};
    begin({{}});
    ASSERT_TRUE(finish());
    EXPECT_EQ(count_in_log("app_config.xml names"), 1);
    EXPECT_EQ(count_in_log("\"retired_search\""), 1);
}

}  // namespace
}  // namespace holdfast::sim
