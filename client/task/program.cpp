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
void become(const SupervisorPlan& plan) {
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

    // execvp hands what it cannot run to the shell, which would hide that a project sent the wrong kind of program.
    (plan.slot >= 0 ? execv : execvp)(pointers.front(), pointers.data());
}

}  // namespace

Result<int> start_program(const SupervisorPlan& plan) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return fail_errno("cannot make a pipe");
    const Fd from_child(ends[0]);
    Fd to_parent(ends[1]);
    const int pid = fork();
    if (pid < 0) return fail_errno("cannot start a process");
    int code = 0;
    if (pid == 0) {
        become(plan);
        code = errno;
        _exit(write(to_parent.get(), &code, sizeof code) < 0 ? 126 : 127);
    }
    to_parent.reset();
    if (read(from_child.get(), &code, sizeof code) <= 0) return pid;
    waitpid(pid, nullptr, 0);
    return fail_system(code, "cannot run " + printable(plan.command.front()));
}

}  // namespace holdfast
