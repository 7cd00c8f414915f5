// Settings files and flags, with the real client and real tasks.
#include <csignal>

#include "api/base/text.h"
#include "client/adapters/supervision/task_exit.h"
#include "client/core/model/project.h"
#include "tests/e2e/fixture.h"

namespace holdfast::test {
namespace {

namespace fs = std::filesystem;

struct SettingsInUse : EndToEnd {
    const Path folder = client.directory() / "projects" / directory_name(project.url());
};

bool is_frozen(int pid) {
    return contains(read_file(fmt::format("/proc/{}/stat", pid)).value_or(""), ") T ");
}

TEST_F(SettingsInUse, TheDaemonFlagReturnsWhenTheClientAnswersOrSaysWhyItNeverWill) {
    spit(client.directory() / "migration.incoming", "");
    const Ended refused = run(client.daemon_command({"--daemon"}));
    EXPECT_EQ(refused.status, 1);
    EXPECT_TRUE(contains(refused.err, "`holdfast migrate` has not finished")) << refused.err;
    EXPECT_FALSE(exists(client.directory() / "holdfast.db"));

    fs::remove(client.directory() / "migration.incoming");
    spit(client.directory() / "gui_rpc_auth.cfg", "\uFEFFsaved on Windows\r\n");
    ASSERT_EQ(run(client.daemon_command({"--daemon"})).status, 0);
    EXPECT_EQ(client.cli({"quit"}).err, "");
}

TEST_F(SettingsInUse, QueuedTasksOutlastASlipInAppInfoAndRunOnTheUsersProgram) {
    const auto save = [&](const std::string& name) {
        spit(folder / "app_info.xml", slurp(data_file("settings/" + name + "/app_info.xml")));
    };
    // The first two keep the cards until the gate opens.
    project.add({.app = "sieve", .command_line = gated("--card init_data"), .tasks = 4, .plan_class = "gpu"});
    client.attach(project);
    ASSERT_TRUE(client.eventually_has(2, "start"));
    spit(folder / "app_config.xml", "<app_config><app><name>seive</name></app></app_config>");
    EXPECT_THAT(client.cli({"check"}).out, HasSubstr("Did you mean \"sieve\"?"));

    client.set_own_options(fmt::format("<project><url>{}</url><allow_read>{}</allow_read></project>", project.url(),
                                       test_program("test-app").native()));
    spit(folder / "sieve_gpu",
         fmt::format("#!/bin/sh\necho mine \"$@\" >&2\nexec {} \"$@\"\n", test_program("test-app").native()), 0755);
    save("ai-plan-class-changed");
    ASSERT_TRUE(client.eventually_logs("must wait, and nothing is deleted"));
    open_gate();
    ASSERT_TRUE(eventually([&] { return project.reports().size() == 2; }));
    client.stop(SIGTERM);
    save("ai-no-api-version");
    fs::permissions(folder / "sieve_gpu", fs::perms::owner_read);
    client.start();
    EXPECT_TRUE(eventually([&] { return contains(client.cli({"why", "sieve_3"}).out, "is not executable"); }));
    const Ended checked = client.cli({"check", folder / "app_info.xml"});
    EXPECT_EQ(checked.status, 1);
    EXPECT_THAT(checked.out, testing::AllOf(HasSubstr("line 18: This version cannot run"), HasSubstr("<api_version>")));

    fs::permissions(folder / "sieve_gpu", fs::perms::owner_all);
    EXPECT_EQ(valid_results(), 4);
    EXPECT_THAT(project.reports().at("sieve_3").stderr_text, testing::ContainsRegex("mine .* --device 0"));
    EXPECT_THAT(project.scheduler_requests().back(), HasSubstr("<platform_name>anonymous<"));
    EXPECT_THAT(client.cli({"check", folder / "app_info.xml"}).out, HasSubstr("2 tasks at once on each card"));
}

TEST_F(SettingsInUse, CheckReadsNoLinkInAProjectsFolder) {
    spit(client.directory() / "private", "<app_config><hush/></app_config>");
    std::filesystem::create_directories(client.directory() / "projects/a.org");
    std::filesystem::create_symlink("../../private", client.directory() / "projects/a.org/app_config.xml");
    const Ended checked = client.cli({"check"});
    EXPECT_THAT(checked.out, HasSubstr("follows no link"));
    EXPECT_THAT(checked.out, testing::Not(HasSubstr("hush")));
}

TEST_F(SettingsInUse, AThrottledTaskIsFrozenInTurnsAndIsNotLeftSoByAKilledClient) {
    const Path file = client.directory() / "global_prefs_override.xml";
    const std::string usual = slurp(file);
    project.add({.command_line = gated("--checkpoint-every 5"), .resource = "CPU"});
    client.attach(project);
    ASSERT_TRUE(client.eventually_has(1, "checkpoint"));
    const int pid = client.events("start").at(0).pid;
    const auto throttle = [&](int percent) {
        spit(file, std::string(usual).insert(usual.rfind("</"),
                                             fmt::format("<cpu_usage_limit>{}</cpu_usage_limit>", percent)));
    };
    throttle(50);
    ASSERT_TRUE(eventually([&] { return is_frozen(pid); }));
    ASSERT_TRUE(eventually([&] { return !is_frozen(pid); }));
    throttle(1);
    ASSERT_TRUE(eventually([&] { return is_frozen(pid); }));
    client.stop(SIGKILL);
    const Path slot = client.directory() / "slots/0";
    ASSERT_TRUE(eventually([&] { return read_end_record(slot).has_value(); }));
    EXPECT_EQ(read_end_record(slot)->status.raw(), 0) << "it was killed, and did not quit";
    spit(file, usual);
    open_gate();
    client.start();
    EXPECT_EQ(valid_results(), 1);
}

TEST_F(SettingsInUse, FlagsThatDoOneThingAndExit) {
    client.start({"--attach_project", project.url(), "account-key", "--retry_cap", "3"});
    EXPECT_TRUE(client.eventually_logs("These flags have no effect: --retry_cap"));
    client.stop(SIGTERM);
    const auto errand = [&](const std::vector<std::string>& flags) { return run(client.daemon_command(flags)); };
    EXPECT_THAT(errand({"--show_projects"}).out, HasSubstr("URL: " + project.url()));
    EXPECT_THAT(errand({"--reset_project", project.url()}).out, HasSubstr("has been reset"));
    EXPECT_TRUE(fs::exists(folder));
    EXPECT_EQ(errand({"--detach_project", project.url()}).status, 0);
    EXPECT_FALSE(fs::exists(folder));
    EXPECT_THAT(errand({"--detach_project", project.url()}).err, HasSubstr("is not attached"));
}

}  // namespace
}  // namespace holdfast::test
