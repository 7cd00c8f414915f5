// What a task may leave in its slot and its project's directory, and what a power cut may leave of a finish.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include "client/adapters/slots/slot_layout.h"
#include "client/adapters/store/boinc_files.h"
#include "client/adapters/supervision/app_channel.h"
#include "client/adapters/supervision/task_exit.h"
#include "tests/client/adapters/supervision/task_host.h"

namespace holdfast::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Hostile : public testing::Test {
protected:
    Hostile() {
        spit(secret, "secret", 0600);
        fs::create_directories(project);
        fs::create_directories(slot);
    }

    void TearDown() override {
        EXPECT_EQ(slurp(secret), "secret");
        EXPECT_EQ(status(secret).permissions(), fs::perms(0600));
    }

    Collected collect() const { return collect_slot(data.path(), plan, {}).value(); }

    TempDir data;
    Path secret = data / "private/key";
    Path project = data / "projects/p";
    Path slot = data / "slots/0";
    SlotPlan plan{.project_directory = "p"};
};

TEST_F(Hostile, NoLinkIsCopiedIntoTheNextSlotOrMadeExecutable) {
    fs::create_symlink(secret, project / "soft");
    fs::create_hard_link(secret, project / "hard");
    fs::create_directory_symlink(secret.parent_path(), project / "folder");
    mkfifo((project / "pipe").c_str(), 0600);
    for (const char* name : {"soft", "hard", "folder/key", "pipe"}) {
        plan.inputs.push_back({{.file_name = name, .copy = true}, {.executable = true}});
    }
    EXPECT_THAT(prepare_slot(data.path(), plan, true).missing, ElementsAre("soft", "hard", "folder/key", "pipe"));
    EXPECT_TRUE(fs::is_empty(slot));

    plan.inputs.pop_back();
    for (SlotFile& input : plan.inputs) input.ref.copy = false;
    EXPECT_THAT(prepare_slot(data.path(), plan, true).missing, IsEmpty());
    EXPECT_THAT(slurp(slot / "soft"), HasSubstr("<soft_link>"));
}

TEST_F(Hostile, AHardLinkIsNeitherAnOutputNorStderrNorATrickle) {
    plan.outputs = {{{"direct"}}, {{.file_name = "moved", .copy = true}}};
    for (const Path& name : {project / "direct", slot / "moved", slot / "stderr.txt", slot / "trickle_up.xml"}) {
        fs::create_hard_link(secret, name);
    }
    const Collected collected = collect();
    EXPECT_THAT(collected.outputs, IsEmpty());
    ASSERT_EQ(collected.faults.size(), 2U);
    EXPECT_THAT(collected.faults[1].message, HasSubstr("hard link"));
    EXPECT_EQ(collected.stderr_text, "");
    EXPECT_FALSE(take_trickle(slot, [](const std::string& text) { ADD_FAILURE() << text; }));
}

TEST_F(Hostile, AnOutputThatTheApplicationLinkedIntoPlaceCounts) {
    plan.outputs = {{{"result"}}};
    spit(slot / "work/file", "abc");
    fs::create_hard_link(slot / "work/file", project / "result");
    EXPECT_EQ(collect().outputs.at(0).md5, "900150983cd24fb0d6963f7d28e17f72");
    EXPECT_EQ(fs::hard_link_count(project / "result"), 1U);
}

TEST_F(Hostile, WhatStandsInTheWayOfAnOutputFailsThatTaskAndStopsNoOther) {
    plan.outputs = {{{"result"}, {.gzip_when_done = true}}};
    spit(project / "result", "plain");
    collect();
    fs::create_directory(project / ".result.packed~");
    fs::permissions(project, fs::perms::none);
    EXPECT_EQ(collect().faults.size(), 1U);

    fs::create_directory_symlink(secret.parent_path(), project / ".parts");
    fs::create_directory_symlink(secret.parent_path(), project / ".tmp");
    spit(secret.parent_path() / "0", "");
    plan.outputs = {{{"key"}}};
    EXPECT_EQ(prepare_slot(data.path(), plan, true).error, "");
    EXPECT_TRUE(exists(secret.parent_path() / "0"));
}

TEST_F(Hostile, FlushingFollowsNoLinkAboveAnOutput) {
    // Files there cannot be flushed, which would pass for a fault of our disk.
    fs::create_directory_symlink("/proc/self", slot / "d");
    fs::create_directory_symlink("/proc/self", project / "d");
    spit(slot / "boinc_finish_called", "0\n");
    plan.outputs = {{{.file_name = "moved", .open_name = "d/status", .copy = true}}, {{"d/status"}}};
    EXPECT_EQ(collect().faults.size(), 2U);
    EXPECT_TRUE(exists(slot / flushed_mark));
}

TEST_F(Hostile, TheLoopNeverWalksATreeOrAWholeSlot) {
    spit(slot / "trickle_up.xml/deep/file", "");
    EXPECT_FALSE(take_trickle(slot, [](const std::string&) {}));
    EXPECT_TRUE(exists(fs::directory_iterator(slot)->path() / "deep/file"));

    for (int number = 0; number < 10'100; ++number) {
        fs::create_hard_link(secret, slot / fmt::format("boinc_ufr_{}", number));
    }
    spit(slot / "boinc_ufr_out", "");
    const std::vector<std::string> names = take_upload_requests(slot, {"out"});
    EXPECT_EQ(names.front(), "out");
    EXPECT_LE(names.size(), 10'001U);
}

TEST_F(Hostile, MeasuringFollowsNoLinkAndEndsInAnyTree) {
    fs::create_directory_symlink("/", slot / "root");
    mkfifo((slot / "pipe").c_str(), 0600);
    spit(slot / "file", "12345");
    Fd level = open_file(slot, Open::read).value();
    for (int depth = 0; depth < 200; ++depth) {
        ASSERT_EQ(mkdirat(level.get(), "d", 0755), 0);
        level = Fd(openat(level.get(), "d", O_RDONLY));
    }
    Loop loop;
    const auto archive = make_boinc_files(loop, data.path());
    std::optional<DirectorySizes> sizes;
    archive->measure([&](DirectorySizes found) { sizes = std::move(found); });
    while (!sizes) loop.run_once();
    EXPECT_EQ(sizes->slots.at(0), 6);  // the link has one byte
    EXPECT_EQ(task_bytes(data.path(), plan), 5);
}

TEST(AccountManagersKey, IsInAPrivateFile) {
    const TempDir data;
    Loop loop;
    AccountManagerInfo manager;
    manager.url = "https://manager.test/";
    manager.authenticator = "manager-key";
    ASSERT_TRUE(make_boinc_files(loop, data.path())->keep(manager));
    EXPECT_THAT(slurp(data / "acct_mgr_login.xml"), HasSubstr("manager-key"));
    EXPECT_EQ(status(data / "acct_mgr_login.xml").permissions(), fs::perms(0600));
    EXPECT_THAT(slurp(data / "acct_mgr_url.xml"), testing::Not(HasSubstr("manager-key")));
}

class PowerCut : public testing::Test {
protected:
    PowerCut() { host.settings.options.no_priority_change = true; }

    std::optional<int> finish_found() {
        host.ends.clear();
        host.processes->adopt(TaskId{1}, 1);
        return host.wait_for_end(1).finish_status;
    }

    void reboot() const { spit(host.slot(1) / boot_mark, "an earlier boot\n"); }

    TempDir machine;
    TaskHost host{machine, {.grace_without_client = Seconds(100)}};
};

TEST_F(PowerCut, AFinishWhoseOutputsWereNotFlushedIsBelievedOnlyUntilTheComputerGoesDown) {
    ASSERT_EQ(host.run(1, "--steps 1 --quick-finish").finish_status, 0);
    EXPECT_EQ(finish_found(), 0);
    reboot();
    EXPECT_EQ(finish_found(), std::nullopt);
    EXPECT_EQ(host.ends[1].how, ProcessEnd::How::unknown);
}

TEST_F(PowerCut, TheStockClientsFinishIsJudgedByItsTime) {
    const Path finish = host.slot(1) / "boinc_finish_called";
    spit(finish, "0\n");
    EXPECT_EQ(finish_found(), 0);
    fs::last_write_time(finish, fs::last_write_time(finish) - std::chrono::years(20));
    EXPECT_EQ(finish_found(), std::nullopt);
}

TEST_F(PowerCut, ASupervisorWithoutItsClientFlushesAFinish) {
    host.use_script("until [ -e go ]; do sleep 0.01; done; echo 0 > boinc_finish_called");
    host.start(1, "");
    host.until([&] { return host.pids.contains(1); });
    host.restart();
    spit(host.slot(1) / "go", "");
    EXPECT_EQ(finish_found(), 0);
    reboot();
    EXPECT_EQ(finish_found(), 0);

    host.run(1, "");
    reboot();
    EXPECT_EQ(finish_found(), std::nullopt) << "the mark is of an earlier run";
}

TEST_F(PowerCut, AFinishLastsOnceAnOutputHasBeenMoved) {
    host.use_script("echo x > moved; echo 0 > boinc_finish_called");
    host.run(1, "");
    const SlotPlan plan{
        .slot = 1, .project_directory = "example.org", .outputs = {{{.file_name = "moved", .copy = true}}}};
    ASSERT_EQ(collect_slot(host.data.path(), plan, {})->outputs.size(), 1U);
    reboot();
    EXPECT_EQ(finish_found(), 0);
}

TEST_F(PowerCut, ATaskCannotForgeItsEndToAClientThatSeesIt) {
    host.use_script("echo '0 1 0' > holdfast_end; mkdir holdfast_end.new~ holdfast_flushed; exit 3");
    const ProcessEnd end = host.run(1, "");
    EXPECT_EQ(end.code, 3);
    EXPECT_FALSE(end.client_gone);
    host.use_script("exit 4");
    EXPECT_EQ(host.run(1, "").code, 4);
}

}  // namespace
}  // namespace holdfast::test
