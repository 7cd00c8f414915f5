// A version that the sandbox is in the way of: its tasks are held, and cost nothing.
#include "tests/sim/scenario.h"

namespace holdfast::sim {
namespace {

class Denial : public Scenario {
protected:
    void save(std::vector<ProjectSetting> projects) {
        settings.own.projects = std::move(projects);
        if (client_is_up()) client().configure(settings);
    }

    void expect_held(const Site& site) {
        EXPECT_TRUE(site.reported.empty());
        ASSERT_FALSE(client().state().tasks.empty());
        for (const auto& [id, held] : client().state().tasks) {
            const Reason reason = client().view(held).reason.value();
            EXPECT_EQ(reason.why, Why::sandbox_denied);
            EXPECT_EQ(reason.detail, "/srv/tables: Permission denied");
            EXPECT_EQ(held.attempts.failures_since + held.attempts.restarts, 0);
        }
    }
};

TEST_F(Denial, HoldsTheTasksUntilThatProjectsSettingsChange) {
    const Site& site = begin({{.name = "outsider"}});
    run_for(1h);
    expect_held(site);
    EXPECT_THAT(log_tail(), HasSubstr("<allow_read>"));
    const std::size_t tries = computer.stints.size();
    EXPECT_LE(tries, 2U);

    save({{.url = "http://other.test/", .sandbox = false}});
    run_for(1h);
    EXPECT_EQ(computer.stints.size(), tries);

    save({{.url = site.url, .writable = {"/not/enough"}}});
    run_for(1h);
    EXPECT_GT(computer.stints.size(), tries);
    expect_held(site);

    save({{.url = site.url, .readable = {"/srv/tables"}}});
    ASSERT_TRUE(finish());
    EXPECT_EQ(site.valid(), 4);
}

TEST_F(Denial, ASettingUnderAFormerAddressEndsTheHold) {
    Site& old_site = begin({{}});
    wait_for_work(0);
    const Site& new_site = add_site({{.name = "outsider"}}, "http://new.test/");
    old_site.edit_reply = [&](SchedulerReply& reply) { reply.master_url = new_site.url; };
    ASSERT_TRUE(client().command(client().state().projects.begin()->first, ProjectCommand::update));
    run_for(6h);
    expect_held(new_site);

    save({{.url = old_site.url, .readable = {"/srv/tables"}}});
    ASSERT_TRUE(finish());
    EXPECT_EQ(new_site.valid(), 4);
}

TEST_F(Denial, HoldsCpuTasksTooUntilTheSandboxIsSwitchedOff) {
    const Site& site = begin({{.name = "outsider", .usage = {}}});
    run_for(1h);
    expect_held(site);
    settings.own.sandbox = false;
    client().configure(settings);
    ASSERT_TRUE(finish());
    EXPECT_EQ(site.valid(), 4);
}

TEST_F(Denial, ARunThatBeganBeforeTheChangeHoldsNothing) {
    const Site& site = begin({{.name = "outsider", .usage = {}}});
    ASSERT_TRUE(run_until([&] { return !computer.processes.empty(); }));
    save({{.url = site.url, .sandbox = false}});
    ASSERT_TRUE(finish());
    EXPECT_EQ(site.valid(), 4);
}

TEST_F(Denial, IsAnOrdinaryFailureOnceTheVersionHasSucceeded) {
    save({{.url = "http://project.test/", .sandbox = false}});
    const Site& site = begin({{.name = "outsider", .usage = {}, .tasks = 6}});
    ASSERT_TRUE(run_until([&] { return !site.uploads.empty(); }));
    save({});
    ASSERT_TRUE(finish());
    EXPECT_EQ(site.reported.size(), 6U);
    EXPECT_LT(site.valid(), 6);
}

}  // namespace
}  // namespace holdfast::sim
