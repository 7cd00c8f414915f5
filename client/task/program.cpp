#include "client/task/program.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "api/base/text.h"

namespace holdfast {
namespace {

// Returns only if it fails.
Error become(const SupervisorPlan& plan) {
    for (const auto& [name, value] : plan.environment) {
        if (value) {
            setenv(name.c_str(), value->c_str(), 1);
        } else {
            unsetenv(name.c_str());
        }
    }
    std::vector<std::string> words = plan.command;
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (std::string& word : words) pointers.push_back(word.data());
    pointers.push_back(nullptr);

    // Some applications signal their whole group.
    if (plan.slot >= 0) setpgid(0, 0);
    // A priority that we may not have is no reason not to run.
    if (plan.nice) setpriority(PRIO_PROCESS, 0, *plan.nice);
    if (plan.idle_policy) {
        const sched_param none{};
        sched_setscheduler(0, SCHED_IDLE, &none);
    }
    sigset_t signals;
    sigemptyset(&signals);
    sigprocmask(SIG_SETMASK, &signals, nullptr);

    if (const Status entered = plan.sandbox ? enter_sandbox(*plan.sandbox) : Status(); !entered) {
        return {"cannot set up its sandbox: " + entered.error().message, entered.error().system_code};
    }

    // execvp hands what it cannot run to the shell, which would hide that a project sent the wrong kind of program.
    (plan.slot >= 0 ? execv : execvp)(pointers.front(), pointers.data());
    const int code = errno;
    return fail_system(code, "cannot run " + printable(plan.command.front())).value();
}

}  // namespace

Result<int> start_program(const SupervisorPlan& plan) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return fail_errno("cannot make a pipe");
    const Fd from_child(ends[0]);
    Fd to_parent(ends[1]);
    const int pid = fork();
    if (pid < 0) return fail_errno("cannot start a process");
    if (pid == 0) {
        const Error error = become(plan);
        _exit(write_all(to_parent, fmt::format("{} {}", error.system_code, error.message)) ? 127 : 126);
    }
    to_parent.reset();
    const std::string report = read_all(from_child).value_or("");
    if (report.empty()) return pid;
    waitpid(pid, nullptr, 0);
    const std::size_t space = report.find(' ');
    return Failure(
        Error{report.substr(space + 1), static_cast<int>(parse_integer(report.substr(0, space)).value_or(0))});
}

}  // namespace holdfast
