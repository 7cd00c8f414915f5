// The broker's answers to calls that reach other processes, where neither Landlock nor a namespace confines them.
#include <fcntl.h>
#include <linux/ioprio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <thread>

#include "client/adapters/supervision/linux/process_tree.h"
#include "client/programs/supervisor/linux/broker.h"

namespace holdfast {
namespace {

using Call = const TrappedCall&;

// A task can join no group but its own, so a group with one of its processes has no others.
bool is_task_group(int group) {
    const std::vector<int> all = descendants_of(getpid());
    return group != getpgrp() && std::ranges::any_of(all, [&](int pid) { return getpgid(pid) == group; });
}

// As kill takes it: a negative number is a group.
void if_within_task(Call call, int pid) {
    if (pid == 0 || BrokerPolicy::is_task(pid) || (pid < -1 && pid != INT32_MIN && is_task_group(-pid)))
        return call.allow();
    call.refuse(pid > 0 && !read_process_stat(pid) ? ESRCH : EPERM);
}

void on_process(Broker&, Call call) {
    if_within_task(call, call.integer(0));
}

void set_owner(Broker&, Call call) {
    if_within_task(call, call.integer(2));
}

// The first argument says whether the second is a process, a group or a user.
template <int Process, int Group>
void set_priority(Broker&, Call call) {
    const int who = call.integer(1);
    if (who < 0 || (call.integer(0) != Process && call.integer(0) != Group)) return call.refuse(EPERM);
    if_within_task(call, call.integer(0) == Group ? -who : who);
}

void set_group(Broker&, Call call) {
    const int group = call.integer(1);
    if (group <= 0 || BrokerPolicy::is_task(group) || is_task_group(group)) return call.allow();
    call.refuse(EPERM);
}

bool is_own_abstract_socket(std::string name) {
    std::ranges::replace(name, '\0', '@');
    std::vector<std::string> wanted;
    for (const UnixSocket& socket : unix_sockets()) {
        if (socket.name == name && socket.listening) wanted.push_back(fmt::format("socket:[{}]", socket.inode));
    }
    // Sockets of several types can have one name, so all must be the task's.
    for (const int pid : descendants_of(getpid())) {
        for (const auto& [number, target] : descriptors_of(pid)) {
            if (std::erase(wanted, target) > 0 && wanted.empty()) return true;
        }
    }
    return false;
}

struct Address {
    sockaddr_storage bytes{};
    socklen_t length = 0;
    Fd file;  // keeps a socket's file the one that was checked
};

// Returns errno, or 0.
int check_unix_address(const Broker& broker, Call call, Address& address) {
    constexpr std::size_t start = offsetof(sockaddr_un, sun_path);
    if (address.length <= start || address.length > sizeof(sockaddr_un)) return EINVAL;
    char* const path = reinterpret_cast<sockaddr_un*>(&address.bytes)->sun_path;
    const std::string name(path, address.length - start);
    if (name.front() == '\0') return is_own_abstract_socket(name) ? 0 : ECONNREFUSED;
    address.file = call.object(AT_FDCWD, name.substr(0, name.find('\0')), true);
    if (!address.file) return errno;
    if (!broker.policy.may_connect(real_path_of(address.file))) return EACCES;
    const std::string checked = descriptor_path(address.file);
    std::memcpy(path, checked.c_str(), checked.size() + 1);
    address.length = static_cast<socklen_t>(start + checked.size() + 1);
    return 0;
}

// For every family, since the task can put another socket under the same number once we have looked.
void connect_socket(Broker& broker, Call call) {
    Address address{.length = static_cast<socklen_t>(call.integer(2))};
    if (address.length > sizeof address.bytes) return call.refuse(EINVAL);
    if (!call.read(1, &address.bytes, address.length)) return call.refuse(EFAULT);
    if (const int error = address.bytes.ss_family == AF_UNIX ? check_unix_address(broker, call, address) : 0)
        return call.refuse(error);
    const Fd process(static_cast<int>(syscall(SYS_pidfd_open, call.process(), 0)));
    Fd socket(static_cast<int>(syscall(SYS_pidfd_getfd, process.get(), call.integer(0), 0)));
    if (!socket) {
        // Docker's own filter withholds that call, even for our own descriptors. There the check can be raced.
        const int cause = errno;
        const Fd self(static_cast<int>(syscall(SYS_pidfd_open, getpid(), 0)));
        const Fd copy(static_cast<int>(syscall(SYS_pidfd_getfd, self.get(), self.get(), 0)));
        return !copy && (errno == EPERM || errno == ENOSYS) ? call.allow() : call.refuse(cause);
    }
    std::thread([call, socket = std::move(socket), address = std::move(address)] {
        call.answer(connect(socket.get(), reinterpret_cast<const sockaddr*>(&address.bytes), address.length));
    }).detach();
}

}  // namespace

CallHandlers signal_handlers() {
    return {{"kill", on_process},
            {"tkill", on_process},
            {"tgkill", on_process},
            {"rt_sigqueueinfo", on_process},
            {"rt_tgsigqueueinfo", on_process},
            {"fcntl", set_owner},
            {"fcntl64", set_owner},
            {"setpgid", set_group}};
}

CallHandlers priority_handlers() {
    return {{"setpriority", set_priority<PRIO_PROCESS, PRIO_PGRP>},
            {"ioprio_set", set_priority<IOPRIO_WHO_PROCESS, IOPRIO_WHO_PGRP>},
            {"sched_setaffinity", on_process},
            {"sched_setattr", on_process},
            {"sched_setparam", on_process},
            {"sched_setscheduler", on_process}};
}

CallHandlers socket_handlers() {
    return {{"connect", connect_socket}};
}

}  // namespace holdfast
