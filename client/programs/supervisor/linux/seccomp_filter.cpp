// The seccomp filter of a task: which system calls it may not make, and which the broker answers.
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/fs.h>
#include <linux/fsverity.h>
#include <linux/sockios.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "api/os/file_info.h"
#include "api/os/posix/error.h"
#include "client/programs/supervisor/linux/broker.h"
#include "client/programs/supervisor/linux/seccomp_context.h"

namespace holdfast {
namespace {

// Each does what other calls do, but where a filter cannot see it; or opens the user's keyring.
constexpr const char* absent_calls[] = {"io_uring_setup", "openat2", "clone3", "keyctl", "add_key", "request_key"};
constexpr const char* attribute_calls[] = {"setxattr",    "lsetxattr",    "fsetxattr",
                                           "removexattr", "lremovexattr", "fremovexattr"};
// Those that change a file which is only open for reading, the last two being ext4's; and typing into a terminal.
constexpr std::uint32_t refused_ioctls[] = {FS_IOC_SETFLAGS,      FS_IOC32_SETFLAGS,
                                            FS_IOC_FSSETXATTR,    FS_IOC_SETVERSION,
                                            FS_IOC32_SETVERSION,  FS_IOC_SET_ENCRYPTION_POLICY,
                                            FS_IOC_ENABLE_VERITY, _IOW('f', 4, long),
                                            _IOW('f', 4, int),    TIOCSTI};
constexpr sock_filter allowlist[] = {
#include "seccomp_allowlist.inc"
};

// The kernel ignores the upper half of an int.
scmp_arg_cmp equals(unsigned argument, std::uint32_t value, std::uint32_t mask = UINT32_MAX) {
    return {argument, SCMP_CMP_MASKED_EQ, mask, value};
}

scmp_arg_cmp has_bit(unsigned argument, std::uint32_t bit) {
    return equals(argument, bit, bit);
}

class Rules {
public:
    void add(std::uint32_t action, const char* call, std::initializer_list<scmp_arg_cmp> tests = {}) {
        check(seccomp_rule_add_array(rules_.get(), action, seccomp_syscall_resolve_name(call),
                                     static_cast<unsigned>(tests.size()), tests.begin()));
    }

    void refuse(int error, const char* call, std::initializer_list<scmp_arg_cmp> tests = {}) {
        add(SCMP_ACT_ERRNO(error), call, tests);
    }

    Result<std::vector<sock_filter>> compile() {
        const Fd file(memfd_create("filter", MFD_CLOEXEC));
        check(seccomp_export_bpf(rules_.get(), file.get()));
        if (error_ != 0) return fail_system(error_, "cannot make the filter of system calls");
        std::vector<sock_filter> code(size_of(file) / sizeof(sock_filter));
        const Result<std::size_t> count =
            read_at(file, 0, {reinterpret_cast<char*>(code.data()), code.size() * sizeof(sock_filter)});
        if (!count) return fail(count);
        return code;
    }

private:
    void check(int result) { error_ = error_ != 0 ? error_ : -result; }

    SeccompContext rules_ = make_seccomp_context(SCMP_ACT_ALLOW);
    int error_ = 0;
};

void add_refusals(Rules& rules, const FilterPlan& plan) {
    for (const char* const call : absent_calls) rules.refuse(ENOSYS, call);
    for (const char* const call : attribute_calls) rules.refuse(EOPNOTSUPP, call);
    for (const std::uint32_t request : refused_ioctls) rules.refuse(EPERM, "ioctl", {equals(1, request)});
    for (const char* const call : {"clone", "unshare"}) rules.refuse(EPERM, call, {has_bit(0, CLONE_NEWUSER)});
    // A listener of its own would answer in the broker's place once that has gone.
    rules.refuse(EPERM, "seccomp", {has_bit(1, SECCOMP_FILTER_FLAG_NEW_LISTENER)});
    // A limit on another process's CPU time is as good as a signal to it.
    rules.refuse(EPERM, "prlimit64", {{0, SCMP_CMP_NE, 0, 0}, {2, SCMP_CMP_NE, 0, 0}});
    if (plan.trapped.contains("kill")) {
        rules.refuse(ENOSYS, "pidfd_send_signal");
        for (const char* const call : {"fcntl", "fcntl64"}) rules.refuse(EPERM, call, {equals(1, F_SETOWN_EX)});
        for (const std::uint32_t request : {FIOSETOWN, SIOCSPGRP}) rules.refuse(EPERM, "ioctl", {equals(1, request)});
    }
    if (plan.trapped.contains("msgget")) {
        for (const char* const call : {"mq_open", "mq_unlink"}) rules.refuse(EACCES, call);
    }
    if (!plan.trapped.contains("connect")) return;
    rules.refuse(ENOSYS, "socketcall");  // 32-bit x86's, which hides a socket's arguments in memory
    // A datagram can be sent to any name, with no connection. For this family, raw means the same.
    for (const char* const call : {"socket", "socketpair"}) {
        rules.refuse(EACCES, call, {equals(0, AF_UNIX), equals(1, SOCK_DGRAM, 0xe)});
    }
}

void add_traps(Rules& rules, const FilterPlan& plan) {
    for (const auto& [name, handler] : plan.trapped) {
        if ((name == "open" || name == "openat") && !plan.traps_reads) {
            for (const std::uint32_t flag : {O_WRONLY, O_RDWR, O_CREAT, O_TRUNC})
                rules.add(SCMP_ACT_NOTIFY, name.c_str(), {has_bit(name == "open" ? 1 : 2, flag)});
        } else if (name.starts_with("fcntl")) {
            rules.add(SCMP_ACT_NOTIFY, name.c_str(), {equals(1, F_SETOWN)});
        } else {
            rules.add(SCMP_ACT_NOTIFY, name.c_str());
        }
    }
}

// libseccomp's own loading lacks a flag that we need. Without SPEC_ALLOW, some kernels would slow the task down to
// guard against speculation.
long load(std::span<const sock_filter> code, unsigned flags) {
    const sock_fprog program{static_cast<unsigned short>(code.size()), const_cast<sock_filter*>(code.data())};
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW | flags, &program);
}

}  // namespace

Result<Fd> install_filter(const FilterPlan& plan) {
    Rules rules;
    add_refusals(rules, plan);
    add_traps(rules, plan);
    const auto code = rules.compile();
    if (!code) return fail(code);
    // Without WAIT_KILLABLE_RECV, a signal would make the task repeat a call that the broker has already made.
    constexpr unsigned brokered = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
    const long listener = load(allowlist, 0) < 0 ? -1 : load(*code, plan.trapped.empty() ? 0 : brokered);
    if (listener < 0) return fail_errno("seccomp refuses the filter");
    return plan.trapped.empty() ? Fd() : Fd(static_cast<int>(listener));
}

void answer_call(Broker& broker, const FilterPlan& plan, const Fd& listener) {
    seccomp_notif request{};
    if (ioctl(listener.get(), SECCOMP_IOCTL_NOTIF_RECV, &request) != 0) return;
    const TrappedCall call(listener.get(), request);
    const std::unique_ptr<char, void (*)(void*)> name(
        seccomp_syscall_resolve_num_arch(request.data.arch, request.data.nr), std::free);
    const auto found = name ? plan.trapped.find(name.get()) : plan.trapped.end();
    if (found == plan.trapped.end()) return call.refuse(ENOSYS);
    try {
        found->second(broker, call);
    } catch (const std::system_error&) {  // no thread could be started
        call.refuse(EAGAIN);
    }
}

}  // namespace holdfast
