#include "client/io/child/spawn.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "api/os/posix/error.h"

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

class Setup {
public:
    Setup() {
        posix_spawn_file_actions_init(&actions_);
        posix_spawnattr_init(&attributes_);
    }
    Setup(const Setup&) = delete;
    Setup& operator=(const Setup&) = delete;
    ~Setup() {
        posix_spawn_file_actions_destroy(&actions_);
        posix_spawnattr_destroy(&attributes_);
    }

    void choose_signals(Kinship kinship) {
        sigset_t signals;
        sigemptyset(&signals);
        note(posix_spawnattr_setsigmask(&attributes_, &signals));
        // sigfillset leaves out the C library's own signals, which would then stay ignored in the child.
        if (kinship == Kinship::apart) std::memset(&signals, 0xff, sizeof signals);
        note(posix_spawnattr_setsigdefault(&attributes_, &signals));
        // Not a session: the scheduler can give each session an equal share of the CPU, whatever its priority.
        const int group = kinship == Kinship::apart ? POSIX_SPAWN_SETPGROUP : 0;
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
        if (plan.kinship == Kinship::stand_in) return;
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
            error_ = posix_spawn(&pid, plan.program.c_str(), &actions_, &attributes_, pointers_to(words).data(),
                                 pointers_to(entries).data());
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

// Whoever started us may have left SIGCHLD ignored, and then the kernel throws exit statuses away.
void keep_exit_statuses() {
    struct sigaction current{};
    if (sigaction(SIGCHLD, nullptr, &current) == 0 && current.sa_handler == SIG_IGN) std::signal(SIGCHLD, SIG_DFL);
}

}  // namespace

Result<int> spawn(const Spawn& plan) {
    keep_exit_statuses();
    Setup setup;
    setup.choose_signals(plan.kinship);
    setup.choose_files(plan);
    return setup.start(plan);
}

Result<Pipe> make_pipe() {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return fail_errno("cannot make a pipe");
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    return Pipe{Fd(ends[0]), Fd(ends[1])};
}

std::string describe_wait_status(int wait_status) {
    if (WIFEXITED(wait_status)) return fmt::format("exited with status {}", WEXITSTATUS(wait_status));
    const int number = WTERMSIG(wait_status);
    const char* const name = sigabbrev_np(number);
    if (name == nullptr) return fmt::format("was killed by signal {}", number);
    return fmt::format("was killed by signal {} (SIG{})", number, name);
}

}  // namespace holdfast
