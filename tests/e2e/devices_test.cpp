// Pinning and recovery with real processes, on the fake drivers. tests/sim has the cases that take minutes or days.
#include <csignal>

#include "api/base/text.h"
#include "client/adapters/supervision/linux/kernel_support.h"
#include "tests/e2e/fixture.h"

namespace holdfast::test {
namespace {

struct Way {
    std::string name;
    std::string command_line;
    std::string api_version = "7.20.5";
    bool sandbox = true;
};

class Pinning : public EndToEnd, public testing::WithParamInterface<Way> {};

TEST_P(Pinning, TwoTasksEndUpOnTwoCards) {
    gpus.set_cards({{.slot = 1}, {.slot = 0}});  // CUDA's order is not the bus's
    client.set_own_options(fmt::format("<sandbox>{:d}</sandbox>", GetParam().sandbox));
    project.add({.command_line = gated(GetParam().command_line), .tasks = 2, .api_version = GetParam().api_version});
    client.attach(project);
    ASSERT_TRUE(eventually([&] { return cards_of("start").size() == 2; }));
    open_gate();
    EXPECT_EQ(valid_results(), 2);
    EXPECT_EQ(cards_of("done").size(), 2U);
    // With the other card's node denied, even its own mask cannot lead it there.
    const bool denied = GetParam().sandbox && landlock_abi() >= least_landlock_abi;
    EXPECT_EQ(contains(client.log(), "was found running on"), GetParam().name.starts_with("Exported") && !denied);
}

INSTANTIATE_TEST_SUITE_P(Ways, Pinning,
                         testing::Values(Way{"InitData", "--card init_data"}, Way{"OpenClIds", "--card opencl"},
                                         Way{"Argument", "--card argument", "7.2.0"},
                                         Way{"ArgumentWithNoVersion", "--card argument", ""},
                                         Way{"ArgumentWithAWrongVersion", "--card argument"},
                                         Way{"AlwaysZero", "--card zero"}, Way{"Wrapper", "--card argument --wrapper"},
                                         Way{"Exported", "--card export"},
                                         Way{"ExportedWithNoSandbox", "--card export", "7.20.5", false}),
                         [](const auto& way) { return way.param.name; });

using Cards = EndToEnd;

TEST_F(Cards, EightOfThreeVendorsEachGetTheirOwnTask) {
    gpus.set_cards(
        {{.slot = 0}, {.slot = 1}, {.slot = 2}, {.slot = 3}, amd_card(4), amd_card(5), intel_card(6), intel_card(7)});
    for (const Driver driver : {Driver::rocm, Driver::mesa, Driver::intel}) gpus.install(driver);
    project.add({.command_line = gated("--card zero"), .tasks = 4});
    project.add({.app = "amd",
                 .command_line = gated("--card opencl"),
                 .tasks = 4,
                 .resource = "ATI",
                 .plan_class = "opencl_ati"});
    project.add({.app = "intel",
                 .command_line = gated("--card opencl"),
                 .tasks = 2,
                 .resource = "intel_gpu",
                 .plan_class = "opencl_intel_gpu"});
    client.attach(project);
    ASSERT_TRUE(client.eventually_has(8, "start"));
    std::set<int> slots;
    for (const AppEvent& event : client.events("start")) slots.insert(gpus.slot_used_by(event.pid).value());
    EXPECT_EQ(slots.size(), 8U);
    EXPECT_THAT(client.log(), Not(HasSubstr("ATI 2"))) << "a card that two platforms show counts once";
    open_gate();
    EXPECT_EQ(valid_results(), 10);
}

TEST_F(Cards, ATaskForTwoSeesExactlyThoseAndTheFirstIsInTheOldFields) {
    gpus.set_cards({{.slot = 0}, {.slot = 1}, {.slot = 2}});
    client.set_options("<ignore_nvidia_dev>0</ignore_nvidia_dev>");
    project.add({.command_line = gated("--card init_data"), .cards = 2});
    client.attach(project);
    ASSERT_TRUE(client.eventually_has(1, "start"));
    const AppEvent start = client.events("start").front();
    EXPECT_EQ(start.card, uuid_of(1));
    EXPECT_THAT(slurp(fmt::format("/proc/{}/environ", start.pid)),
                HasSubstr("CUDA_VISIBLE_DEVICES=" + uuid_of(1) + "," + uuid_of(2) + '\0'));
    EXPECT_THAT(slurp(client.directory() / "slots/0/init_data.xml"), HasSubstr("<gpu_uuid>" + uuid_of(1)));
}

TEST_F(Cards, ADriverOutageCostsNoTask) {
    project.add({.command_line = gated("--card init_data --checkpoint-every 5"), .tasks = 6});
    client.attach(project);
    ASSERT_TRUE(client.eventually_has(4, "checkpoint"));
    gpus.set(HostFault::down);
    ASSERT_TRUE(eventually([&] {
        return contains(client.cli({"history"}).out, "app_0") && contains(client.cli({"history"}).out, "app_1");
    }));
    EXPECT_TRUE(eventually([&] { return !gpus.watcher(); })) << "it would keep the driver from being reloaded";
    EXPECT_THAT(client.cli({"why", "nvidia:0"}).out, testing::ContainsRegex("is not working|no driver can find"));
    open_gate();
    gpus.set(HostFault::down, false);
    EXPECT_EQ(valid_results(), 6);
    EXPECT_EQ(client.events("start").size(), 8U);
    EXPECT_EQ(client.events("start").at(2).step, 10);
    EXPECT_THAT(project.reports().at("app_0").stderr_text, HasSubstr("keeps its checkpoint"));
}

TEST_F(Cards, AResetTooBriefToSeeResumesTheTaskAndNamesTheXid) {
    project.add({.command_line = gated("--card init_data --checkpoint-every 5")});
    client.attach(project);
    ASSERT_TRUE(client.eventually_has(2, "checkpoint"));
    ASSERT_TRUE(eventually([&] { return gpus.watcher().has_value(); }));
    gpus.raise_xid(0, 8);
    ASSERT_TRUE(client.eventually_logs("Xid 8"));
    gpus.reset(0);
    ASSERT_TRUE(client.eventually_has(2, "start"));
    open_gate();
    EXPECT_EQ(valid_results(), 1);
    EXPECT_EQ(client.events("start").back().step, 10);
    EXPECT_THAT(project.reports().at("app_0").stderr_text, HasSubstr("Xid 8"));
}

TEST_F(Cards, ADriverThatLoadsLateIsAdopted) {
    gpus.set(HostFault::down);
    project.add({.command_line = "--card init_data --quick-finish", .tasks = 2});
    client.attach(project);
    ASSERT_TRUE(client.eventually_logs("at 0000:01:00.0 cannot be used"));
    gpus.set(HostFault::down, false);
    EXPECT_EQ(valid_results(), 2);
}

TEST_F(Cards, AProgramForAnotherCardIsBarredFromThatCardOnly) {
    project.add({.command_line = gated("--card init_data --unsuitable-card " + uuid_of(1)), .tasks = 4});
    client.attach(project);
    ASSERT_TRUE(client.eventually_logs("cannot run on NVIDIA 1"));
    EXPECT_TRUE(
        eventually([&] { return contains(client.cli({"why", "nvidia:1"}).out, "CUDA_ERROR_NO_BINARY_FOR_GPU"); }));
    open_gate();
    EXPECT_EQ(valid_results(), 4);
    EXPECT_EQ(client.events("error").size(), 1U);
}

TEST_F(Cards, AnApplicationThatAlwaysCrashesIsReportedWithItsOwnError) {
    project.add({.command_line = "--card init_data --trouble exit:42 --say its-own-words"});
    client.attach(project);
    EXPECT_EQ(valid_results(), 0);
    EXPECT_EQ(project.reports().at("app_0").exit_status, 42);
    EXPECT_THAT(project.reports().at("app_0").stderr_text, HasSubstr("its-own-words"));
    EXPECT_EQ(client.events("start").size(), 3U);
    EXPECT_EQ(cards_of("start").size(), 2U);
}

TEST_F(Cards, AStalledTaskIsRestarted) {
    client.set_own_options("<stall_timeout>1</stall_timeout>");
    project.add({.command_line = "--card init_data --quiet --trouble silent --trouble-runs 1 --quick-finish"});
    client.attach(project);
    EXPECT_EQ(valid_results(), 1);
    EXPECT_THAT(project.reports().at("app_0").stderr_text, HasSubstr("stalled"));
}

TEST_F(Cards, TheNextTaskStartsWhileTheLastSleepsInBoincFinish) {
    gpus.set_cards({{.slot = 0}});
    // The first task logs the line and then stays, so only the cue can have started the second.
    project.add({.command_line = "--card init_data --trouble false-cue --trouble-at 10"});
    project.add({.app = "next", .command_line = gated("--card init_data")});
    client.attach(project);
    ASSERT_TRUE(client.eventually_has(2, "start"));
    EXPECT_EQ(kill(client.events("start").front().pid, 0), 0);
}

TEST_F(Cards, OneCanBePausedAndAHotOneRests) {
    project.add({.command_line = gated("--card init_data"), .tasks = 2});
    client.attach(project);
    ASSERT_TRUE(client.eventually_has(2, "start"));
    ASSERT_EQ(client.cli({"pause", "nvidia:0", "--for", "2h"}).status, 0);
    EXPECT_TRUE(client.eventually_logs("Stopping app_"));

    gpus.set_temperature(1, 90);
    client.set_own_options("<device><id>" + uuid_of(1) + "</id><temperature_limit>80</temperature_limit></device>");
    ASSERT_TRUE(client.eventually_logs("is cooling down"));
    gpus.set_temperature(1, 60);
    ASSERT_EQ(client.cli({"resume", "nvidia:0"}).status, 0);
    open_gate();
    EXPECT_EQ(valid_results(), 2);
}

TEST_F(Cards, HoldfastRunCountsAsTheClientDoesAfterTheDriversOrderHasChanged) {
    client.start();
    ASSERT_TRUE(client.eventually_logs("Found NVIDIA 1"));
    client.stop(SIGTERM);
    gpus.set_cards({{.slot = 1}, {.slot = 0}});
    client.start();
    for (const char* name : {"0", "nvidia:0"}) {
        EXPECT_EQ(client.cli({"run", "--device", name, "--", "printenv", "CUDA_VISIBLE_DEVICES"}).out,
                  uuid_of(0) + "\n");
    }
}

TEST_F(Cards, TheClientGivesWayToHoldfastRun) {
    gpus.set_cards({{.slot = 0}});
    project.add({.command_line = gated("--card init_data --checkpoint-every 5")});
    client.attach(project);
    ASSERT_TRUE(client.eventually_has(2, "checkpoint"));
    const int task = client.events("start").front().pid;
    const Ended own =
        client.cli({"run", "--", "sh", "-c", fmt::format("! kill -0 {} && echo $CUDA_VISIBLE_DEVICES", task)});
    EXPECT_EQ(own.out, uuid_of(0) + "\n") << own.err;
    ASSERT_TRUE(client.eventually_has(2, "start"));
    open_gate();
    EXPECT_EQ(valid_results(), 1);
    EXPECT_EQ(client.events("start").back().step, 10);
}

}  // namespace
}  // namespace holdfast::test
