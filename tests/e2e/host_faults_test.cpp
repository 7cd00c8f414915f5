// Faults of the host, under the real client: its network, its disk and its own files.
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "api/base/text.h"
#include "client/core/model/project.h"
#include "tests/e2e/fixture.h"

namespace holdfast::test {
namespace {

namespace fs = std::filesystem;

class HostFaults : public EndToEnd {
protected:
    Path project_directory() const { return fs::directory_iterator(client.directory() / "projects")->path(); }

    std::int64_t last_request_number() const {
        const std::string request = project.scheduler_requests().back();
        return std::stoll(request.substr(request.find("<rpc_seqno>") + std::string_view("<rpc_seqno>").size()));
    }
};

TEST_F(HostFaults, ASignInPageInPlaceOfEveryDownloadFailsNoTask) {
    const auto portal = std::make_shared<std::atomic<bool>>(true);
    project.edit_replies([portal](const std::string& path, std::string& reply) {
        if (*portal && path.starts_with("/download/")) reply = "<html><body>Please sign in</body></html>";
    });
    project.add({.command_line = "--quick-finish", .tasks = 4, .resource = "CPU"});
    client.attach(project);
    ASSERT_TRUE(client.eventually_logs("sign-in page"));
    *portal = false;
    ASSERT_TRUE(eventually([&] { return client.cli({"update"}).status == 0 && !client.events("start").empty(); }));
    EXPECT_EQ(valid_results(), 4);
}

TEST_F(HostFaults, AProgramThatRotsWithNoChangeOfDateIsFetchedAgain) {
    project.add({.command_line = gated(""), .resource = "CPU"});
    open_gate();
    client.attach(project);
    ASSERT_EQ(valid_results(), 1);
    const Path program = project_directory() / "app";
    const auto date = fs::last_write_time(program);
    ASSERT_TRUE(write_all(open_file(program, Open::write).value(), "rot!"));
    fs::last_write_time(program, date);

    project.make_more(6);
    ASSERT_EQ(client.cli({"update"}).status, 0);
    EXPECT_EQ(valid_results(), 7);
    EXPECT_THAT(client.log(), HasSubstr("app had been damaged on the disk"));
}

TEST_F(HostFaults, ALostWriteAheadLogNeitherLowersTheRequestNumberNorRepeatsATask) {
    project.add({.command_line = gated(""), .tasks = 3, .resource = "CPU"});
    client.attach(project);
    ASSERT_TRUE(client.eventually_has(3, "start"));
    ASSERT_EQ(client.stop(SIGTERM), 0);
    open_gate();
    client.start();
    ASSERT_EQ(valid_results(), 3);
    ASSERT_TRUE(eventually([&] { return !fs::exists(project_directory() / "app_in"); }));
    client.stop(SIGKILL);
    const std::int64_t number = last_request_number();
    const std::size_t requests = project.scheduler_requests().size();

    fs::remove(client.directory() / "holdfast.db-wal");
    client.start();
    EXPECT_TRUE(client.eventually_logs("write-ahead log was lost"));
    ASSERT_TRUE(eventually([&] { return project.scheduler_requests().size() > requests; }));
    EXPECT_GT(last_request_number(), number);
    EXPECT_THAT(project.scheduler_requests().back(), Not(HasSubstr("<name>app_0</name>")));
}

TEST_F(HostFaults, GpuUsageThatIsSavedWhileTasksRunAppliesAtOnce) {
    project.add({.command_line = gated("--card init_data"), .tasks = 4});
    client.attach(project);
    ASSERT_TRUE(client.eventually_has(2, "start"));
    const auto save = [&](const std::string& usage) {
        spit(project_directory() / "app_config.xml", "<app_config><app><name>app</name><gpu_versions><gpu_usage>" +
                                                         usage + "</gpu_usage></gpu_versions></app></app_config>");
    };
    save("0.5");
    ASSERT_TRUE(client.eventually_has(4, "start"));
    EXPECT_THAT(client.log(), Not(HasSubstr("Stopping")));
    save("1");
    ASSERT_TRUE(client.eventually_logs("Stopping app_"));
    open_gate();
    EXPECT_EQ(valid_results(), 4);
}

// The data directory is a file system of 200 MB, which only this test sees.
class SmallDisk : public HostFaults {
protected:
    void SetUp() override {
        if (unshare(CLONE_NEWNS) != 0 || mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0)
            GTEST_SKIP() << "it needs a mount namespace";
        fs::copy(client.directory(), scratch.path());
        ASSERT_EQ(mount("tmpfs", client.directory().c_str(), "tmpfs", 0, "size=200m,mode=755"), 0);
        fs::copy(scratch.path(), client.directory());
    }

    void TearDown() override {
        HostFaults::TearDown();
        if (IsSkipped()) return;
        client.stop(SIGTERM);
        umount2(client.directory().c_str(), MNT_DETACH);
    }

    // In one step, as far as the client can see. The allocation leaves a margin for what a task writes meanwhile: one
    // that does not fit fills the disk for a moment and is then undone.
    static void fill_disk(const Path& directory) {
        const Fd file = open_file(directory / "filler", Open::write | Open::create).value();
        ASSERT_TRUE(allocate(file, static_cast<std::int64_t>(fs::space(directory).available) - 2'000'000));
        lseek(file.get(), 0, SEEK_END);
        while (write_all(file, std::string(4096, 'x'))) {
        }
    }

    Path script(const std::string& name, const std::string& lines) const {
        spit(scratch / name, "#!/bin/sh\n" + lines, 0755);
        return scratch / name;
    }

    TempDir scratch;
};

// It finishes just as the disk fills, or when it runs again.
constexpr const char* careless_script = R"sh(
    out=$(sed 's/<[^>]*>//g' out)
    runs=$(dirname "$out")/runs
    if [ ! -e "$runs" ]; then
        : >"$runs"
        while printf '%4096s' x >>"$runs"; do sleep 0.01; done
    fi
    printf 'input\n10\n' >"$out"
    : >boinc_finish_called
    exit 0)sh";

TEST_F(SmallDisk, ATaskThatIgnoresWriteErrorsRunsAgainAndSendsNoEmptyOutput) {
    const Path program = script("careless", careless_script);
    project.add({.program = program, .resource = "CPU"});
    client.attach(project);
    ASSERT_TRUE(eventually(
        [&] { return contains(client.log(), "Starting app_0") && fs::exists(project_directory() / "runs"); }));
    fill_disk(client.directory());
    ASSERT_TRUE(client.eventually_logs("could not write"));
    fs::remove(client.directory() / "filler");
    EXPECT_EQ(valid_results(), 1);
}

TEST_F(SmallDisk, SoDoesOneWhoseProjectIsOnAnotherDiskThatFills) {
    fs::create_directories(client.directory() / "projects" / directory_name(project.url()));
    ASSERT_EQ(mount("tmpfs", project_directory().c_str(), "tmpfs", 0, "size=150m,mode=755"), 0);
    const Path program = script("careless", careless_script);
    project.add({.program = program, .resource = "CPU"});
    client.attach(project);
    ASSERT_TRUE(eventually([&] { return fs::exists(project_directory() / "runs"); }));
    fill_disk(project_directory());
    ASSERT_TRUE(client.eventually_logs("could not write"));
    fs::remove(project_directory() / "filler");
    EXPECT_EQ(valid_results(), 1);
}

TEST_F(SmallDisk, ATaskThatFloodsStderrIsStoppedAndItsNeighbourIsNotHarmed) {
    project.edit_replies([](const std::string&, std::string& reply) {
        const std::string bound = "<rsc_disk_bound>1e9";
        for (std::size_t at = 0; (at = reply.find(bound, at)) != std::string::npos;)
            reply.replace(at, bound.size(), "<rsc_disk_bound>1e7");
    });
    project.add({.command_line = gated(""), .resource = "CPU"});
    project.add(
        {.app = "flood", .program = script("flood", "while :; do echo flooding >&2; done\n"), .resource = "CPU"});
    client.attach(project);
    ASSERT_TRUE(eventually([&] { return project.reports().contains("flood_0"); }));
    EXPECT_EQ(project.reports().at("flood_0").exit_status, 196);
    open_gate();
    EXPECT_EQ(valid_results(), 1);
    EXPECT_THAT(client.log(), Not(HasSubstr("The disk is full")));
}

TEST_F(SmallDisk, TasksThatArriveAsItFillsOutliveAStop) {
    const auto armed = std::make_shared<std::atomic<bool>>(true);
    // The project's thread is outside the namespace, so it only holds the reply back.
    const auto filled = std::make_shared<std::atomic<bool>>(false);
    project.edit_replies([armed, filled](const std::string&, std::string& reply) {
        if (contains(reply, "<workunit>") && armed->exchange(false)) filled->wait(false);
    });
    project.add({.command_line = gated(""), .tasks = 300, .resource = "CPU"});
    client.attach(project);
    const bool asked = eventually([&] { return !*armed; });
    fill_disk(client.directory());
    *filled = true;
    filled->notify_all();
    ASSERT_TRUE(asked && client.eventually_logs("Got 300 new tasks"));
    client.stop(SIGTERM);

    fs::remove(client.directory() / "filler");
    const std::size_t requests = project.scheduler_requests().size();
    client.start();
    ASSERT_EQ(client.cli({"update"}).status, 0);
    ASSERT_TRUE(eventually([&] { return project.scheduler_requests().size() > requests; }));
    EXPECT_THAT(project.scheduler_requests().at(requests), HasSubstr("<name>app_299</name>"));
}

}  // namespace
}  // namespace holdfast::test
