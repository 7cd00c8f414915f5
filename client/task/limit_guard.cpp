#include "client/task/limit_guard.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "api/base/files.h"

namespace holdfast {
namespace {

struct Call {
    std::uint32_t architecture;
    std::uint32_t number;
};

// prlimit64, for each kind of program that such a host can run. The second is x32's.
constexpr Call setting_limits[] = {{AUDIT_ARCH_X86_64, 302},
                                   {AUDIT_ARCH_X86_64, 0x40000000 + 302},
                                   {AUDIT_ARCH_I386, 340},
                                   {AUDIT_ARCH_AARCH64, 261},
                                   {AUDIT_ARCH_ARM, 369}};

sock_filter load(std::size_t offset) {
    return {BPF_LD | BPF_W | BPF_ABS, 0, 0, static_cast<std::uint32_t>(offset)};
}

// Each branch passes over so many instructions.
sock_filter compare(std::uint32_t value, std::size_t if_equal, std::size_t if_not) {
    return {BPF_JMP | BPF_JEQ | BPF_K, static_cast<std::uint8_t>(if_equal), static_cast<std::uint8_t>(if_not), value};
}

sock_filter verdict(std::uint32_t action) {
    return {BPF_RET | BPF_K, 0, 0, action};
}

}  // namespace

Status guard_others_limits() {
    std::vector<sock_filter> code;
    std::size_t left = std::size(setting_limits);
    for (const Call& call : setting_limits) {
        code.insert(code.end(), {load(offsetof(seccomp_data, arch)), compare(call.architecture, 0, 2),
                                 load(offsetof(seccomp_data, nr)), compare(call.number, 4 * --left + 1, 0)});
    }
    // Refused if it names a process, and gives a new limit. All of these are little-endian.
    constexpr std::size_t process = offsetof(seccomp_data, args);
    constexpr std::size_t limit = process + 2 * sizeof(std::uint64_t);
    code.insert(code.end(),
                {verdict(SECCOMP_RET_ALLOW), load(process), compare(0, 5, 0), load(limit), compare(0, 0, 2),
                 load(limit + 4), compare(0, 1, 0), verdict(SECCOMP_RET_ERRNO | EPERM), verdict(SECCOMP_RET_ALLOW)});
    const sock_fprog program{static_cast<unsigned short>(code.size()), code.data()};
    // Without the flag, some kernels would slow the task down to guard against speculation.
    if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program) == 0) return {};
    return errno == ENOMEM ? Status(fail_errno("cannot guard other processes' limits")) : Status();
}

}  // namespace holdfast
