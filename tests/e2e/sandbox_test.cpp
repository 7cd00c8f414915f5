// The sandbox and the secrets, with the real client.

#include "api/base/text.h"
#include "client/http/client.h"
#include "client/task/kernel_support.h"
#include "client/task/process_tree.h"
#include "tests/e2e/fixture.h"

namespace holdfast::test {
namespace {

namespace fs = std::filesystem;

class Trust : public EndToEnd {
protected:
    void add_script(Batch batch, const std::string& text) {
        batch.program = scripts / batch.app;
        spit(batch.program,
             fmt::format(R"(#!/bin/sh -e
            exec > $(sed 's/<[^>]*>//g' out)
            {}
            echo 0 > boinc_finish_called)",
                         text),
             0755);
        project.add(std::move(batch));
    }

    TempDir scripts;
};

TEST_F(Trust, EachTaskCanOpenOnlyTheCardsItWasGiven) {
    if (landlock_abi() < least_landlock_abi) GTEST_SKIP() << "this kernel has no Landlock";
    const std::string script = fmt::format(R"(echo $CUDA_VISIBLE_DEVICES
        for n in 0 1; do if env -i /bin/cat {}/dev/nvidia$n; then echo $n; fi; done)",
                                           gpus.root().native());
    add_script({.app = "gpu", .tasks = 4}, script);
    add_script({.app = "cpu", .resource = "CPU", .plan_class = "", .cards = 0}, script);
    client.attach(project);
    ASSERT_TRUE(eventually([&] { return project.all_reported(); }));
    for (const auto& [name, report] : project.reports()) {
        if (name == "cpu_0") {
            EXPECT_EQ(report.output, "\n");
        } else {
            EXPECT_THAT(report.output, testing::AnyOf(uuid_of(0) + "\n0\n", uuid_of(1) + "\n1\n"));
        }
    }
}

TEST_F(Trust, ADeniedTaskWaitsUntilTheUserAllowsThePath) {
    if (landlock_abi() < least_landlock_abi) GTEST_SKIP() << "this kernel has no Landlock";
    spit(scripts / "tables/one", "found\n");
    add_script({.tasks = 3}, "LC_ALL=C cat " + (scripts / "tables/one").native());
    client.attach(project);
    ASSERT_TRUE(client.eventually_logs("The sandbox seems to be in the way"));
    EXPECT_TRUE(eventually([&] { return contains(client.cli({"why", "app_2"}).out, "<allow_read>"); }));
    EXPECT_TRUE(project.reports().empty());

    client.set_own_options(fmt::format("<project><url>{}</url><allow_read>{}</allow_read></project>", project.url(),
                                       (scripts / "tables").native()));
    ASSERT_TRUE(eventually([&] { return project.all_reported(); }));
    for (const auto& [name, report] : project.reports()) EXPECT_EQ(report.output, "found\n") << name;
}

TEST_F(Trust, SecretsAreInPrivateFilesAndInNothingThatIsShown) {
    project.add({.command_line = gated("--steps 1")});
    client.attach(project);
    ASSERT_TRUE(client.eventually_has(1, "start"));
    const std::string password = slurp(client.directory() / "gui_rpc_auth.cfg");
    const auto is_secret = [&](const std::string& text) {
        return contains(text, "account-key") || contains(text, password);
    };

    std::set<std::string> holders;
    for (const auto& entry : fs::recursive_directory_iterator(client.directory())) {
        if (!entry.is_regular_file() || !is_secret(read_file(entry.path()).value_or(""))) continue;
        holders.insert(entry.path().filename());
        EXPECT_EQ(entry.status().permissions(), fs::perms(0600)) << entry.path();
    }
    EXPECT_THAT(holders, testing::IsSupersetOf({"gui_rpc_auth.cfg", "init_data.xml"}));
    for (const char* name : {"holdfast.db", "holdfast.db-wal"}) {
        EXPECT_EQ(fs::status(client.directory() / name).permissions(), fs::perms(0600)) << name;
    }

    for (const std::vector<std::string>& words : {std::vector<std::string>{"doctor"},
                                                  {"logs"},
                                                  {"status", "--json"},

                                                  {"tasks", "--json"}}) {
        const Ended shown = client.cli(words);
        EXPECT_NE(shown.out, "") << words.front();
        EXPECT_FALSE(is_secret(shown.out + shown.err)) << words.front();
    }
    EXPECT_FALSE(is_secret(client.log()));
    const auto metrics = http::perform({.url = "http://localhost/metrics",
                                        .socket = client.directory() / "holdfast.sock",
                                        .headers = {"Authorization: Bearer " + password}});
    EXPECT_EQ(metrics.value().status, 200);
    EXPECT_FALSE(is_secret(metrics->body));
    const int supervisor = facts_of(client.events("start").at(0).pid).value().parent;
    const std::string arguments = slurp(fmt::format("/proc/{}/cmdline", facts_of(supervisor).value().parent));
    EXPECT_THAT(arguments, HasSubstr("--attach_project"));
    EXPECT_FALSE(is_secret(arguments));
}

TEST(LocalProject, KeepsItsKeysPrivate) {
    const TempDir top;
    const Child server({{program("holdfast-project"), "--dir", top / "project", "--client", top.path()}});
    ASSERT_TRUE(eventually([&] { return exists(top / "project/project.sock"); })) << server.err();
    for (const char* name : {"project.db", "project.db-wal", "project.sock"}) {
        EXPECT_EQ(fs::status(top / "project" / name).permissions(), fs::perms(0600)) << name;
    }
}

TEST_F(Trust, APasswordFileKeepsTheModeThatAnAdministratorGaveIt) {
    const Path file = client.directory() / "gui_rpc_auth.cfg";
    spit(file, "shared");
    fs::permissions(file, fs::perms(0640));
    client.start();
    EXPECT_EQ(fs::status(file).permissions(), fs::perms(0640));
}

}  // namespace
}  // namespace holdfast::test
