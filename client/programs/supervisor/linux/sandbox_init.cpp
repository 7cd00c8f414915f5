#include "client/programs/supervisor/linux/sandbox_init.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "api/base/text.h"
#include "api/os/directory.h"
#include "api/os/lookup.h"
#include "api/os/posix/error.h"
#include "api/os/posix/signals.h"
#include "client/adapters/supervision/linux/kernel_support.h"
#include "client/adapters/supervision/linux/process_tree.h"
#include "client/programs/supervisor/linux/broker.h"
#include "client/programs/supervisor/linux/namespaces.h"

namespace holdfast {
namespace {

// Linux 6.6: the broker runs on the CPU that its caller has just left.
constexpr unsigned long set_listener_flags = SECCOMP_IOW(4, __u64);
constexpr unsigned long wake_on_same_cpu = 1;

// An earlier task may have left a symlink in the place of any part.
void make_directory_in(const Path& project, const Path& path) {
    if (const Result<Fd> root = open_file(project, Open::read | Open::directory))
        static_cast<void>(find_entry(*root, path.lexically_relative(project) / ".", Parents::create));
}

// A message of one byte, with a descriptor or without.
struct DescriptorMessage {
    char byte = 0;
    iovec part{&byte, 1};
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))]{};
    msghdr message{.msg_iov = &part, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
};

bool send_descriptor(const Fd& socket, const Fd& file) {
    DescriptorMessage carrier;
    auto* const header = reinterpret_cast<cmsghdr*>(carrier.control);
    header->cmsg_len = CMSG_LEN(sizeof(int));
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    const int number = file.get();
    std::memcpy(CMSG_DATA(header), &number, sizeof number);
    return sendmsg(socket.get(), &carrier.message, MSG_NOSIGNAL) == 1;
}

Fd receive_descriptor(const Fd& socket) {
    DescriptorMessage carrier;
    if (recvmsg(socket.get(), &carrier.message, MSG_CMSG_CLOEXEC) != 1 || carrier.message.msg_controllen == 0)
        return {};
    int number = -1;
    std::memcpy(&number, CMSG_DATA(reinterpret_cast<cmsghdr*>(carrier.control)), sizeof number);
    return Fd(number);
}

class Init {
public:
    explicit Init(const SandboxStart& start)
        : start_(start), sandbox_(start.sandbox), abi_(std::min(landlock_abi(), start.sandbox.limits.landlock_abi)) {
        make_directory_in(sandbox_.project, sandbox_.home);
        make_directory_in(sandbox_.project, sandbox_.temporary);
        grants_ = find_grants(sandbox_);
        if (self_.uid == 0) choose_user();
    }

    [[noreturn]] void run() {
        close_supervisors_descriptors();
        Fd lists(open(sandbox_.program_list.parent_path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
        if (start_.namespaces) {
            or_give_up(set_up_namespaces(grants_, self_, user_, abi_ < least_landlock_abi));
            start_pids_after(supervisor_pid_);
        }
        // Not before the namespaces have worked: the fallback may choose another user, whose tasks are running.
        if (self_.uid == 0) chown_task_files(user_.value_or(self_), sandbox_);
        plan_rules();
        std::optional<Ruleset> rules;
        if (abi_ >= least_landlock_abi) rules = or_give_up(make_ruleset(grants_.rules, abi_));
        if (start_.nice && *start_.nice < 0) setpriority(PRIO_PROCESS, 0, *start_.nice);  // while we still may
        or_give_up(drop_privileges(user_));
        prctl(PR_SET_CHILD_SUBREAPER, 1);
        prctl(PR_SET_DUMPABLE, 0);
        prctl(PR_SET_NAME, "holdfast-broker");

        DuplexPipe link = or_give_up(make_link());
        const int program = fork();
        if (program < 0) or_give_up(Status(fail_errno("cannot start a process")));
        if (program == 0) start_.run_program(confine(rules, link.theirs));
        link.theirs.reset();
        close(start_.reports);
        umask(0);
        Broker broker{BrokerPolicy(grants_, sandbox_, shared_, std::move(lists)), std::move(host_directories_)};
        serve(broker, receive_descriptor(link.ours), program);
        if (!start_.namespaces) broker.policy.remove_shared_files();
        remove_system_v_objects(broker);
        _exit(0);
    }

    // Before the fork, which copies the mounts.
    void open_host_directories() {
        std::vector<Path> paths = grants_.writable;
        paths.push_back(grants_.project);
        for (const Path& path : paths) host_directories_[path].reset(open(path.c_str(), O_PATH | O_CLOEXEC));
    }

private:
    template <class Value>
    Value or_give_up(Result<Value> result) const {
        if (!result) start_.give_up(result.error());
        if constexpr (!std::is_void_v<Value>) return std::move(result).value();
    }

    // Where no other user could do the task's work, it keeps uid 0, but no capability.
    void choose_user() {
        const TaskUser user = task_user_of(sandbox_.data);
        if (prepare_to_become(user) && (start_.namespaces || open_way_for(user, sandbox_, grants_))) {
            user_ = user;
        } else {
            grants_ = find_grants(sandbox_, private_system_files());
        }
    }

    // Above all the locks, which the supervisor lets go of before the task ends.
    void close_supervisors_descriptors() const {
        std::vector<int> kept{0, 1, 2, start_.supervisor.get(), start_.reports};
        for (const auto& [path, directory] : host_directories_) kept.push_back(std::max(directory.get(), 0));
        std::ranges::sort(kept);
        for (std::size_t at = 1; at < kept.size(); ++at) {
            if (kept[at] > kept[at - 1] + 1) close_range(kept[at - 1] + 1, kept[at] - 1, 0);
        }
        close_range(kept.back() + 1, ~0U, 0);
    }

    // A rule for a directory holds for all that is mounted in it, so a private one too may need the broker.
    void plan_private_temporary(const Path& directory) {
        const auto shows_hidden = [&](const Grant& tree) {
            const auto holds = [&](const Path& hidden) { return lies_within(hidden, tree.path); };
            return lies_within(tree.path, directory) && std::ranges::any_of(grants_.hidden, holds);
        };
        if (std::ranges::any_of(grants_.trees, shows_hidden)) {
            filter_.traps_reads = true;
        } else if (lies_within(grants_.project, directory)) {
            grants_.rules.push_back({directory, Right::read});
        } else {
            grants_.rules.push_back({directory, Right::all});
            return grants_.writable.push_back(directory);
        }
        shared_.push_back(directory);
    }

    void plan_rules() {
        if (start_.namespaces) {
            grants_.rules.insert(grants_.rules.end(), {{"/proc", Right::read}, {"/dev/pts", Right::write}});
            for (const Path& directory : grants_.temporaries) plan_private_temporary(directory);
        } else {
            grants_.rules.push_back({"/proc", Right::list});
            for (const std::string& name : names_in("/proc")) {
                struct stat info{};
                const Path path = "/proc/" + name;
                if (!parse_integer(name) && lstat(path.c_str(), &info) == 0 && (info.st_mode & S_IROTH) != 0)
                    grants_.rules.push_back({path, Right::read});
            }
            shared_ = grants_.temporaries;
            filter_.traps_reads = true;
        }
        filter_.trapped = file_handlers();
        filter_.trapped.merge(metadata_handlers());
        if (!start_.namespaces) filter_.trapped.merge(priority_handlers());
        if (!start_.namespaces && sandbox_.mps.empty()) filter_.trapped.merge(system_v_handlers());
        if (abi_ < 6 && !start_.namespaces) filter_.trapped.merge(signal_handlers());
        if (abi_ < 9) filter_.trapped.merge(socket_handlers());
    }

    // In the program's process. Returns what the sandbox lacks.
    std::string confine(const std::optional<Ruleset>& rules, const Fd& to_broker) const {
        setpgid(0, 0);
        const Result<Fd> listener =
            may_read_descendants() ? install_filter(filter_) : fail("kernel.yama.ptrace_scope is above 1");
        if (listener && !send_descriptor(to_broker, *listener))
            or_give_up(Status(fail_errno("cannot reach the broker")));
        if (!listener) {
            // Only one filter of a process can have a listener, and some containers use it.
            const int cause = listener.error().system_code;
            if (cause == ENOMEM || cause == EMFILE || cause == ENFILE) start_.give_up(listener.error());
            static_cast<void>(install_filter({}));
        }
        if (!rules) return {};  // the client has said so
        if (!listener) {
            or_give_up(rules->grant(grants_.project, Right::all));
            or_give_up(rules->grant("/proc", Right::write));  // CUDA names its threads there
        }
        or_give_up(rules->enforce());
        return listener ? "" : gap_without_broker(listener.error().message);
    }

    // Returns whether any process is left.
    bool reap(int program) const {
        for (;;) {
            int status = 0;
            const int pid = waitpid(-1, &status, WNOHANG | __WALL);
            if (pid <= 0) return pid == 0;
            if (pid == program) send_message(start_.supervisor, {LinkMessage::Kind::ended, status});
        }
    }

    void serve(Broker& broker, const Fd& listener, int program) const {
        ioctl(listener.get(), set_listener_flags, wake_on_same_cpu);
        const sigset_t children = signal_set({SIGCHLD});
        const Fd signals(signalfd(-1, &children, SFD_NONBLOCK | SFD_CLOEXEC));
        pollfd sources[] = {{listener.get(), POLLIN, 0}, {signals.get(), POLLIN, 0}, {start_.supervisor.get(), 0, 0}};
        auto& [calls, exits, supervisor] = sources;
        for (bool left = reap(program); left;) {
            poll(sources, std::size(sources), supervisor.fd < 0 || !signals ? 100 : -1);
            if ((calls.revents & POLLIN) != 0) answer_call(broker, filter_, listener);
            if ((calls.revents & POLLHUP) != 0) calls.fd = -1;
            if (supervisor.revents != 0) supervisor.fd = -1;
            if (supervisor.fd < 0) {
                for (const int pid : descendants_of(getpid())) kill(pid, SIGKILL);
            }
            if (signalfd_siginfo info{}; !signals || (exits.revents != 0 && read(exits.fd, &info, sizeof info) > 0))
                left = reap(program);
        }
    }

    const SandboxStart& start_;
    const Sandbox& sandbox_;
    int abi_;
    int supervisor_pid_ = getpid();
    TaskUser self_{geteuid(), getegid()};
    std::optional<TaskUser> user_;
    Grants grants_;
    std::vector<Path> shared_;
    FilterPlan filter_;
    std::map<Path, Fd> host_directories_;
};

}  // namespace

Result<int> start_sandbox(const SandboxStart& start) {
    Init init(start);
    if (start.namespaces) init.open_host_directories();
    const int pid = start.namespaces ? fork_into_namespaces() : fork();
    if (pid < 0) return fail_errno("cannot start a process");
    if (pid == 0) init.run();
    return pid;
}

}  // namespace holdfast
