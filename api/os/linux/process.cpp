#include "api/os/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <thread>

#include "api/base/text.h"
#include "api/os/posix/error.h"
#include "api/os/posix/signals.h"

namespace holdfast {
namespace {

std::vector<std::string> changed_environment(const EnvironmentChanges& changes) {
    std::vector<std::string> entries;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        if (!changes.contains(std::string(*entry, std::strcspn(*entry, "=")))) entries.emplace_back(*entry);
    }
    for (const auto& [name, value] : changes) {
        if (value) entries.push_back(name + "=" + *value);
    }
    return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (std::string& word : words) pointers.push_back(word.data());
    pointers.push_back(nullptr);
    return pointers;
}

class SpawnSetup {
public:
    SpawnSetup() {
        posix_spawn_file_actions_init(&actions_);
        posix_spawnattr_init(&attributes_);
    }
    SpawnSetup(const SpawnSetup&) = delete;
    SpawnSetup& operator=(const SpawnSetup&) = delete;
    ~SpawnSetup() {
        posix_spawn_file_actions_destroy(&actions_);
        posix_spawnattr_destroy(&attributes_);
    }

    void choose_signals(SpawnMode mode) {
        sigset_t signals = signal_set({});
        note(posix_spawnattr_setsigmask(&attributes_, &signals));
        // sigfillset leaves out the C library's own signals, which would then stay ignored in the child.
        if (mode != SpawnMode::foreground) std::memset(&signals, 0xff, sizeof signals);
        note(posix_spawnattr_setsigdefault(&attributes_, &signals));
        // A task gets no session: the scheduler can give each session an equal share of the CPU, whatever its priority.
        const int group = mode == SpawnMode::isolated   ? POSIX_SPAWN_SETPGROUP
                          : mode == SpawnMode::detached ? POSIX_SPAWN_SETSID
                                                        : 0;
        note(posix_spawnattr_setflags(&attributes_,
                                      static_cast<short>(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | group)));
    }

    void choose_files(const Spawn& plan) {
        if (!plan.directory.empty()) note(posix_spawn_file_actions_addchdir_np(&actions_, plan.directory.c_str()));
        const int end = std::max(3, plan.descriptors.empty() ? 0 : plan.descriptors.rbegin()->first + 1);
        for (const auto& [theirs, ours] : plan.descriptors) {
            // Copied out of the way first, since one number may be both a source and a target.
            const int copy = copies_.emplace_back(fcntl(ours, F_DUPFD_CLOEXEC, end)).get();
            note(copy < 0 ? errno : posix_spawn_file_actions_adddup2(&actions_, copy, theirs));
        }
        if (plan.mode == SpawnMode::foreground) return;
        for (int fd = 0; fd < end; ++fd) {
            if (plan.descriptors.contains(fd)) continue;
            note(fd < 3 ? posix_spawn_file_actions_addopen(&actions_, fd, "/dev/null", O_RDWR, 0)
                        : posix_spawn_file_actions_addclose(&actions_, fd));
        }
        note(posix_spawn_file_actions_addclosefrom_np(&actions_, end));
    }

    Result<int> start(const Spawn& plan) {
        std::vector<std::string> words{plan.program.string()};
        words.insert(words.end(), plan.arguments.begin(), plan.arguments.end());
        std::vector<std::string> entries = changed_environment(plan.environment);
        pid_t pid = -1;
        if (error_ == 0) {
            error_ =
                (plan.search_path ? posix_spawnp : posix_spawn)(&pid, plan.program.c_str(), &actions_, &attributes_,
                                                                pointers_to(words).data(), pointers_to(entries).data());
        }
        if (error_ != 0) return fail_system(error_, "cannot start " + plan.program.string());
        return pid;
    }

private:
    void note(int error) {
        if (error_ == 0) error_ = error;
    }

    posix_spawn_file_actions_t actions_{};
    posix_spawnattr_t attributes_{};
    std::vector<Fd> copies_;
    int error_ = 0;
};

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

}  // namespace

Result<ChildProcess> ChildProcess::start(const Spawn& plan) {
    // Whoever started us may have left SIGCHLD ignored, and then the kernel throws exit statuses away.
    if (is_signal_ignored(SIGCHLD)) std::signal(SIGCHLD, SIG_DFL);
    SpawnSetup setup;
    setup.choose_signals(plan.mode);
    setup.choose_files(plan);
    const Result<int> started = setup.start(plan);
    if (!started) return fail(started);
    return ChildProcess(*started, plan.mode != SpawnMode::foreground);
}

ChildProcess::~ChildProcess() {
    reap(WNOHANG);
    if (!status_) static_cast<void>(wait_in_background(pid_, 0, Fd()));  // without a thread, it is left a zombie
}

void ChildProcess::reap(int flags) {
    if (status_) return;
    int raw = ExitStatus::killed().raw();  // stays if someone else has reaped it
    const int reaped = waitpid(pid_, &raw, flags);
    if (reaped > 0 || (reaped < 0 && errno != EINTR)) status_ = ExitStatus::from_raw(raw);
}

std::optional<ExitStatus> ChildProcess::poll() {
    reap(WNOHANG);
    return status_;
}

ExitStatus ChildProcess::wait() {
    while (!status_) reap(0);
    return *status_;
}

Result<Fd> ChildProcess::exit_event() const {
    if (Fd pidfd{static_cast<int>(syscall(SYS_pidfd_open, pid_, 0))}) return pidfd;
    // Old kernels and some containers refuse pidfd_open. A thread leaves SIGCHLD free for the rest of the program.
    Result<Pipe> pipe = make_pipe();
    if (!pipe) return fail(pipe);
    if (const Status waiting = wait_in_background(pid_, WNOWAIT, std::move(pipe->write)); !waiting)
        return fail(waiting);
    return std::move(pipe->read);
}

// Until it is reaped, its pid cannot pass to another process.
void ChildProcess::kill() const {
    if (!status_) ::kill(own_group_ ? -pid_ : pid_, SIGKILL);
}

Status check_command(const std::string& name) {
    const char* const path = std::getenv("PATH");
    const bool searched = !contains(name, "/");
    if (searched && path == nullptr) return {};
    int code = ENOENT;
    for (const std::string_view directory : split(searched ? path : "", ':')) {
        if (!name.empty() && access((Path(directory) / name).c_str(), X_OK) == 0) return {};
        if (errno == EACCES && access((Path(directory) / name).c_str(), F_OK) == 0) code = EACCES;
    }
    return fail_system(code, "cannot run " + name);
}

bool has_exited(int pid) {
    if (::kill(pid, 0) != 0 && errno == ESRCH) return true;
    const std::string status = read_file(fmt::format("/proc/{}/status", pid)).value_or("");
    return contains(status, "\nState:\tZ") && contains(status, "\nThreads:\t1\n");
}

Status kill_process(int pid) {
    return ::kill(pid, SIGKILL) == 0 ? Status() : fail_errno("cannot kill process {}", pid);
}

Result<Pipe> make_pipe() {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return fail_errno("cannot make a pipe");
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    return Pipe{Fd(ends[0]), Fd(ends[1])};
}

Result<DuplexPipe> make_duplex_pipe() {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return fail_errno("cannot make a socket");
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    return DuplexPipe{Fd(ends[0]), Fd(ends[1])};
}

}  // namespace holdfast
