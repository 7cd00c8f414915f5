#include "client/programs/shared/launch.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "api/base/text.h"
#include "api/os/clock.h"
#include "api/os/lookup.h"
#include "api/os/posix/error.h"
#include "client/programs/shared/api_client.h"

namespace holdfast::cli {
namespace {

constexpr Seconds glance{0.01};
constexpr Seconds longest_start{120};
constexpr int most_starts = 3;
constexpr std::int64_t largest_log_bytes = 4 << 20;
constexpr std::size_t quoted_log_bytes = 2000;

// In a session of its own, with nothing of ours: a pipe that it kept would hang whoever reads our output.
[[noreturn]] void become(char* const* words, const Fd& log) {
    ::setsid();
    sigset_t none;
    sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
    const int output = ::fcntl(log.get(), F_DUPFD, STDERR_FILENO + 1);
    ::dup2(::open("/dev/null", O_RDONLY), STDIN_FILENO);
    ::dup2(output, STDOUT_FILENO);
    ::dup2(output, STDERR_FILENO);
    ::closefrom(STDERR_FILENO + 1);
    if (::chdir("/") == 0) ::execv(words[0], words);
    std::perror(words[0]);
    ::_exit(127);
}

Result<int> start_detached(const Service& service) {
    const auto log = open_file(service.log, Open::write | Open::create | Open::append, 0600);
    if (!log) return fail(log);
    std::vector<std::string> words{program_directory() / service.program};
    words.insert(words.end(), service.arguments.begin(), service.arguments.end());
    std::vector<char*> pointers(words.size() + 1);
    for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
    const int pid = ::fork();
    if (pid < 0) return fail_errno("cannot start {}", service.program);
    if (pid == 0) become(pointers.data(), *log);
    return pid;
}

bool is_gone(int pid) {
    if (::waitpid(pid, nullptr, WNOHANG) == pid) return true;
    if (::kill(pid, 0) != 0 && errno == ESRCH) return true;
    const std::string status = read_file(fmt::format("/proc/{}/status", pid)).value_or("");
    return contains(status, "\nState:\tZ") && contains(status, "\nThreads:\t1\n");
}

}  // namespace

Status ensure_running(const Service& service) {
    if (is_listening(service.socket)) return {};
    if (size_of(service.log) > largest_log_bytes)
        ::rename(service.log.c_str(), (to_utf8(service.log) + ".old").c_str());
    std::int64_t logged = 0;
    // One that is just ending, or that someone else is just starting, holds the directory and makes ours give up.
    for (int start = 0; start < most_starts; ++start) {
        sleep_for(Seconds(0.5) * start);
        logged = size_of(service.log);
        const auto pid = start_detached(service);
        if (!pid) return fail(pid);
        for (const MonoTime end = mono_now() + longest_start; !is_gone(*pid); sleep_for(glance)) {
            if (is_listening(service.socket)) return {};
            if (mono_now() > end)
                return fail("{} has started but does not answer; see {}", service.program, to_utf8(service.log));
        }
        if (is_listening(service.socket)) return {};
    }
    std::string said = read_file(service.log).value_or("");
    said.erase(0, std::max<std::size_t>(logged, said.size() - std::min(said.size(), quoted_log_bytes)));
    return fail("{} would not start. From {}:\n{}", service.program, to_utf8(service.log), trim(said));
}

bool wait_until_gone(int pid, Seconds limit) {
    for (const MonoTime end = mono_now() + limit; !is_gone(pid); sleep_for(glance)) {
        if (mono_now() > end) return false;
    }
    return true;
}

}  // namespace holdfast::cli
