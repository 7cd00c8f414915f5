// What the client writes down for as long as it runs.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>

#include "client/adapters/store/boinc_files.h"
#include "client/core/engine/notices.h"
#include "client/io/loop/loop.h"
#include "client/programs/daemon/log_files.h"
#include "tests/e2e/test_client.h"
#include "tests/limits/cap.h"

namespace holdfast::test {
namespace {

using testing::HasSubstr;

TEST(LogLimits, TheDaemonRotatesBothFilesByItsOptions) {
    TestClient client;
    client.set_options("<max_stdout_file_size>5000</max_stdout_file_size>");
    const std::string earlier(4990, 'o');
    spit(client.directory() / "stdoutdae.txt", earlier);
    spit(client.directory() / "stdoutdae.old", "older still");
    spit(client.directory() / "stderrdae.txt", std::string((2 << 20) + 1, 'e'));
    client.start({"--redirectio"});
    EXPECT_EQ(client.stop(SIGTERM), 0);
    EXPECT_THAT(slurp(client.directory() / "stdoutdae.old"), testing::StartsWith(earlier));
    EXPECT_THAT(slurp(client.directory() / "stdoutdae.txt"), AllOf(HasSubstr("Stopped"), Not(HasSubstr("ooo"))));
    EXPECT_EQ(file_size(client.directory() / "stderrdae.old"), (2U << 20) + 1);
    EXPECT_EQ(slurp(client.directory() / "stderrdae.txt"), "");
}

TEST(LogLimits, BothStreamsFollowASharedFileAndAnyOtherIsLeftAlone) {
    const TempDir directory;
    for (const char* name : {"holdfastd.log", "chosen.txt"}) {
        ASSERT_EQ(
            within_mib(16,
                       [&] {
                           const Fd log =
                               open_file(directory / name, Open::write | Open::create | Open::append, 0600).value();
                           ::dup2(log.get(), STDOUT_FILENO);
                           ::dup2(log.get(), STDERR_FILENO);
                           for (int line = 0; line < 8; ++line) {
                               ::dprintf(line % 2 == 0 ? STDOUT_FILENO : STDERR_FILENO, "%d\n", line);
                               rotate_logs(directory.path(), {.max_stdout_file_size = 5});
                           }
                           return "written";
                       }),
            "written");
    }
    EXPECT_EQ(slurp(directory / "holdfastd.log.old"), "3\n4\n5\n");
    EXPECT_EQ(slurp(directory / "holdfastd.log"), "6\n7\n");
    EXPECT_EQ(std::filesystem::status(directory / "holdfastd.log").permissions(), std::filesystem::perms(0600));
    EXPECT_EQ(file_size(directory / "chosen.txt"), 16U);
}

TEST(LogLimits, TheJobLogIsBegunAgain) {
    const TempDir directory;
    Loop loop;
    const auto archive = make_boinc_files(loop, directory.path());
    const Path log = directory / "job_log_a.test.txt";
    spit(log, "");
    std::filesystem::resize_file(log, 64 << 20);
    for (const char* name : {"first", "second"}) {
        ASSERT_TRUE(archive->log_job({.url = "http://a.test/"}, {.spec = {.name = name}}, Seconds(1), {}));
    }
    EXPECT_GT(file_size(directory / "job_log_a.test.old"), 64U << 20);
    EXPECT_EQ(slurp(log), "0 ue 1.000000 ct 0.000000 fe 0 nm second et 0.000000 es 0\n");
}

TEST(LogLimits, TheOldestNoticesGo) {
    Notices board;
    for (int number = 1; number <= 600; ++number) board.post({.text = std::to_string(number)});
    EXPECT_EQ(board.all().size(), 500U);
    EXPECT_EQ(board.all().front().text, "101");
}

}  // namespace
}  // namespace holdfast::test
