#include "client/programs/daemon/daemonize.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <optional>

#include "api/os/posix/error.h"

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
            exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
            ::alarm(seconds_for_the_rest);
        }
        if (exit_status && (pid < 0 || number == SIGALRM)) ::_exit(*exit_status);
    }
}

}  // namespace

Status continue_under_reaper() {
    sigset_t awaited;
    sigset_t before;
    sigemptyset(&awaited);
    for (const int number : {SIGCHLD, SIGALRM, SIGTERM, SIGINT, SIGHUP, SIGQUIT}) sigaddset(&awaited, number);
    std::signal(SIGCHLD, SIG_DFL);
    ::sigprocmask(SIG_BLOCK, &awaited, &before);
    const int client = ::fork();
    if (client < 0) return fail_errno("cannot start the client under process 1");
    if (client > 0) reap(client, awaited);
    ::sigprocmask(SIG_SETMASK, &before, nullptr);
    return {};
}

}  // namespace holdfast
