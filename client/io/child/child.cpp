#include "client/io/child/child.h"

#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>
#include <thread>

namespace holdfast {
namespace {

// Waits on a thread that takes no signals, and then closes `to_close`.
Status wait_in_background(int pid, int flags, Fd to_close) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    Status status;
    try {
        std::thread([pid, flags, kept = std::move(to_close)] {
            siginfo_t info{};
            while (waitid(P_PID, pid, &info, WEXITED | flags) != 0 && errno == EINTR) {
            }
        }).detach();
    } catch (const std::system_error& error) {
        status = fail_system(error.code(), "cannot watch a child process");
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return status;
}

Result<Fd> end_of(int pid) {
    if (Fd pidfd{static_cast<int>(syscall(SYS_pidfd_open, pid, 0))}) return pidfd;
    // Old kernels and some containers refuse pidfd_open. A thread leaves SIGCHLD free for the rest of the program.
    Result<Pipe> pipe = make_pipe();
    if (!pipe) return fail(pipe);
    if (const Status waiting = wait_in_background(pid, WNOWAIT, std::move(pipe->write)); !waiting) return fail(waiting);
    return std::move(pipe->read);
}

}  // namespace

Result<std::unique_ptr<Child>> Child::start(Loop& loop, const Spawn& plan, Ended ended) {
    const Result<int> pid = spawn(plan);
    if (!pid) return fail(pid);
    std::unique_ptr<Child> child(new Child(*pid, plan.kinship, std::move(ended)));
    Result<Fd> end = end_of(*pid);
    if (!end) return fail(end);
    child->end_ = std::move(*end);
    child->watch_ = Watch::readable(loop, child->end_.get(), [self = child.get()] { self->reap(); });
    return child;
}

Child::Child(int pid, Kinship kinship, Ended ended) : pid_(pid), kinship_(kinship), ended_(std::move(ended)) {}

Child::~Child() {
    if (reaped_) return;
    if (!let_go_) kill();
    // If there is no thread to be had, a zombie is the lesser evil.
    if (waitpid(pid_, nullptr, WNOHANG) == 0) static_cast<void>(wait_in_background(pid_, 0, Fd()));
}

// Until it is reaped the pid cannot pass to another process.
void Child::signal(int number) const {
    if (!reaped_) ::kill(pid_, number);
}

void Child::kill() const {
    if (!reaped_) ::kill(kinship_ == Kinship::apart ? -pid_ : pid_, SIGKILL);
}

void Child::reap() {
    int status = SIGKILL;  // stands if someone else has reaped it
    if (waitpid(pid_, &status, WNOHANG) == 0) return;
    reaped_ = true;
    watch_ = Watch();
    end_.reset();
    if (const Ended ended = std::move(ended_)) ended(status);
}

}  // namespace holdfast
