// Prints the seccomp filter that allows only the system calls of Linux 6.1, as C initialisers. Several later ones
// change modes and attributes where the broker cannot see it. The build runs this, since libseccomp takes 8 ms over it,
// and a card is idle while a task starts.
#include <linux/filter.h>

#include <cstdio>
#include <cstdlib>

#include "client/programs/supervisor/linux/seccomp_context.h"

namespace {

constexpr int call_count = 451;
constexpr int first_arm_private_call = 0xf0000;
constexpr int arm_private_call_count = 7;
constexpr std::uint32_t binary_tree =
    2;  // the kernel tries every call against a new filter, and takes 4 ms over a list

bool allow(scmp_filter_ctx filter, std::uint32_t architecture, int first, int count) {
    for (int number = first; number < first + count; ++number) {
        char* const name = seccomp_syscall_resolve_num_arch(architecture, number);
        const int error = name ? seccomp_rule_add(filter, SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(name), 0) : 0;
        std::free(name);
        if (error != 0) return false;
    }
    return true;
}

}  // namespace

int main() {
    const std::uint32_t compat = holdfast::compat_architecture();
    const holdfast::SeccompContext filter = holdfast::make_seccomp_context(SCMP_ACT_ERRNO(ENOSYS));
    std::FILE* const code = std::tmpfile();
    if (!filter || code == nullptr || seccomp_attr_set(filter.get(), SCMP_FLTATR_CTL_OPTIMIZE, binary_tree) != 0 ||
        !allow(filter.get(), SCMP_ARCH_NATIVE, 0, call_count) || !allow(filter.get(), compat, 0, call_count) ||
        !allow(filter.get(), compat, first_arm_private_call, arm_private_call_count) ||
        seccomp_export_bpf(filter.get(), fileno(code)) != 0 || std::fseek(code, 0, SEEK_SET) != 0) {
        std::fputs("libseccomp cannot make the list of allowed system calls\n", stderr);
        return 1;
    }
    for (sock_filter step{}; std::fread(&step, sizeof step, 1, code) == 1;)
        std::printf("{%u, %u, %u, %uU},\n", step.code, step.jt, step.jf, step.k);
    return 0;
}
