#include "client/programs/daemon/daemonize.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <optional>

#include "api/os/exit_status.h"
#include "api/os/posix/error.h"
#include "api/os/posix/signals.h"

namespace holdfast {
namespace {

// When process 1 exits the kernel kills the rest. If the client died, its supervisors give tasks 10 s to checkpoint.
constexpr unsigned seconds_for_the_rest = 15;

[[noreturn]] void reap(int client, const sigset_t& awaited) {
    std::optional<int> exit_status;
    for (;;) {
        const int number = ::sigwaitinfo(&awaited, nullptr);
        if (number > 0 && number != SIGCHLD && number != SIGALRM && !exit_status) ::kill(client, number);
        int status = 0;
        int pid = 0;
        while ((pid = ::waitpid(-1, &status, WNOHANG)) > 0) {
            if (pid != client) continue;
            exit_status = ExitStatus::from_raw(status).code();
            ::alarm(seconds_for_the_rest);
        }
        if (exit_status && (pid < 0 || number == SIGALRM)) ::_exit(*exit_status);
    }
}

constexpr std::string_view started_well = "\n";

[[noreturn]] void await_child(const Fd& child) {
    const std::string word = read_all(child).value_or("");
    if (word == started_well) ::_exit(0);
    fmt::print(stderr, "holdfastd: {}\n", word.empty() ? "it ended while starting; stderrdae.txt may say why" : word);
    ::_exit(1);
}

}  // namespace

Status continue_under_reaper() {
    const sigset_t awaited = signal_set({SIGCHLD, SIGALRM, SIGTERM, SIGINT, SIGHUP, SIGQUIT});
    sigset_t before;
    std::signal(SIGCHLD, SIG_DFL);
    ::sigprocmask(SIG_BLOCK, &awaited, &before);
    const int client = ::fork();
    if (client < 0) return fail_errno("cannot start the client under process 1");
    if (client > 0) reap(client, awaited);
    ::sigprocmask(SIG_SETMASK, &before, nullptr);
    return {};
}

Status Background::enter() {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) return fail_errno("cannot go into the background");
    const Fd child(ends[0]);
    Fd parent(ends[1]);
    const pid_t pid = ::fork();
    if (pid < 0) return fail_errno("cannot go into the background");
    if (pid > 0) {
        parent.reset();
        await_child(child);
    }
    parent_ = std::move(parent);
    ::setsid();
    const auto nothing = open_file("/dev/null", Open::read | Open::write);
    if (!nothing) return fail(nothing);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::dup2(nothing->get(), stream);
    return {};
}

void Background::report_start(const Status& started) {
    if (parent_) (void)write_all(parent_, started ? started_well : started.error().message);  // it may have gone
    parent_.reset();
}

void raise_file_limit() {
    rlimit limit{};
    if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    ::setenv("HOLDFAST_FILE_LIMIT", std::to_string(limit.rlim_cur).c_str(), 1);
    limit.rlim_cur = limit.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace holdfast
