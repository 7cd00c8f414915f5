// What passes through holdfast run unchanged: arguments, streams, terminals, signals and statuses.
#include <fcntl.h>
#include <pty.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>

#include "api/base/text.h"
#include "tests/client/programs/run/run_fixture.h"

namespace holdfast::test {
namespace {

using testing::HasSubstr;

// An interactive shell on a terminal of its own.
class Terminal {
public:
    explicit Terminal(const Command& like) {
        const winsize size{.ws_row = 30, .ws_col = 100};
        int master = -1;
        pid_ = forkpty(&master, nullptr, nullptr, &size);
        if (pid_ == 0) {
            for (const auto& [name, value] : like.environment) setenv(name.c_str(), value.c_str(), 1);
            setenv("HISTFILE", "", 1);
            setenv("PS1", "ready>", 1);
            for (const int signal : {SIGINT, SIGQUIT, SIGTSTP, SIGHUP}) std::signal(signal, SIG_DFL);
            if (chdir(like.directory.c_str()) == 0) execl("/bin/bash", "bash", "--norc", "--noediting", "-i", nullptr);
            _exit(1);
        }
        master_.reset(master);
        fcntl(master, F_SETFL, O_NONBLOCK);
    }
    Terminal(const Terminal&) = delete;
    Terminal& operator=(const Terminal&) = delete;
    ~Terminal() {
        master_.reset();
        waitpid(pid_, nullptr, 0);
    }

    void type(const std::string& keys) const { ASSERT_TRUE(write_all(master_, keys)); }

    void resize(unsigned short rows, unsigned short columns) const {
        const winsize size{.ws_row = rows, .ws_col = columns};
        ioctl(master_.get(), TIOCSWINSZ, &size);
    }

    // Returns what came before it.
    std::string expect(const std::string& text) {
        const bool came = eventually([&] {
            char bytes[4096];
            unread_.append(bytes, std::max<ssize_t>(0, read(master_.get(), bytes, sizeof bytes)));
            return contains(unread_, text);
        });
        if (!came) throw std::runtime_error("expected " + text + " in " + unread_);
        std::string before = unread_.substr(0, unread_.find(text));
        unread_.erase(0, before.size() + text.size());
        return before;
    }

private:
    int pid_ = 0;
    Fd master_;
    std::string unread_;
};

TEST_F(Runs, ArgumentsStreamsAndDescriptorsPassUnchanged) {
    EXPECT_EQ(run("-- printf '<%s>' '[1,2]' '' -- --cpu status 'a b'").out, "<[1,2]><><--><--cpu><status><a b>");

    std::string bytes;
    for (int i = 0; i < 1'000'000; ++i) bytes += static_cast<char>(i * 7 % 256);
    spit(machine / "input", bytes);
    const Ended ended = run("-- sh -c 'cat; echo err >&2; echo three >&3; exit 7' < input 3> three");
    EXPECT_TRUE(ended.out == bytes);
    EXPECT_EQ(ended.err, "err\n");
    EXPECT_EQ(slurp(machine / "three"), "three\n");
    EXPECT_EQ(ended.status, 7);

    const std::string both = run("-- sh -c 'for i in $(seq 99); do echo a; echo b >&2; done' 2>&1").out;
    EXPECT_THAT(both, testing::MatchesRegex("(a\nb\n){99}"));
}

TEST_F(Runs, ACommandThatCannotRunHasTheShellsStatus) {
    const Ended ended = run("-- no-such-program");
    EXPECT_EQ(ended.status, 127);
    EXPECT_EQ(ended.err, "holdfast run: cannot run no-such-program: No such file or directory.\n");
    spit(machine / "plain", "");
    EXPECT_EQ(run("-- ./plain").status, 126);
    EXPECT_EQ(run("-- /").status, 126);
}

TEST_F(Runs, AClosedPipeEndsTheProgramAndLostOutputIsAFailure) {
    const Ended ended = test::run(shell("{ holdfast run -- yes; echo $? >&2; } | head -n 1"));
    EXPECT_EQ(ended.out, "y\n");
    EXPECT_EQ(ended.err, "141\n");

    const Ended full = run("-- echo text > /dev/full");
    EXPECT_EQ(full.status, 125);
    EXPECT_THAT(full.err, HasSubstr("No space left"));
}

TEST_F(Runs, SignalsArriveEvenWhileTheOutputIsBlockedAndIgnoredOnesStayIgnored) {
    ASSERT_EQ(mkfifo((machine / "unread").c_str(), 0600), 0);
    const Fd unread = open_file(machine / "unread", Open::read | Open::write).value();
    Child running(
        shell("trap '' HUP; exec holdfast run -- sh -c 'trap \"touch got\" USR1; kill -HUP $$; "
              "head -c 100000 /dev/zero; touch up; while sleep .01; do :; done' > unread"));
    wait_for_file("up");
    running.signal(SIGUSR1);
    wait_for_file("got");
    running.signal(SIGTERM);
    EXPECT_TRUE(eventually([&] {
        char bytes[65536];
        fcntl(unread.get(), F_SETFL, O_NONBLOCK);
        return read(unread.get(), bytes, sizeof bytes) < 0 && !running.running();
    }));
    EXPECT_EQ(running.wait().status, 128 + SIGTERM);
}

TEST_F(Runs, OnATerminalTheProgramReadsResizesStopsAndIsInterrupted) {
    spit(machine / "program", R"sh(#!/bin/bash
        test -t 0 -a -t 1 -a -t 2 && echo "size $(stty size <&2)"
        read -r line; echo "got $line"
        trap 'echo "size $(stty size <&2)"' WINCH
        trap 'echo "interrupt $((++count))"' INT
        trap 'echo "counted $count"' USR1
        echo $$ > pid; echo looping
        while :; do sleep .01; done)sh",
         0755);
    Terminal terminal(shell(""));
    terminal.expect("ready>");
    terminal.type("holdfast run -- ./program\n");
    terminal.expect("size 30 100\r\n");
    terminal.type("word\n");
    terminal.expect("got word\r\nlooping");
    terminal.resize(40, 120);
    terminal.expect("size 40 120");

    terminal.type("\x03");
    terminal.expect("interrupt 1");
    terminal.type("\x1a");
    terminal.expect("Stopped");
    const std::string pid(trim(slurp(machine / "pid")));
    EXPECT_TRUE(eventually([&] { return contains(slurp("/proc/" + pid + "/status"), "T (stopped)"); }));
    terminal.type("fg\n");
    EXPECT_TRUE(eventually([&] { return !contains(slurp("/proc/" + pid + "/status"), "T (stopped)"); }));
    kill(std::stoi(pid), SIGUSR1);
    terminal.expect("counted 1\r\n");
    kill(std::stoi(pid), SIGTERM);
    terminal.expect("ready>");

    // The shell goes on with a list only if the command did not die of the interrupt.
    terminal.type("holdfast run -- sh -c 'echo $((6*7)); exec sleep 1000'; echo went $((1+1))\n");
    terminal.expect("42");
    terminal.type("\x03");
    EXPECT_THAT(terminal.expect("ready>"), testing::Not(HasSubstr("went 2")));
    terminal.type("echo status $?\n");
    terminal.expect("status 130");
}

}  // namespace
}  // namespace holdfast::test
