// A libseccomp filter for this machine's programs, with the 32-bit ones that some projects have.
#pragma once

#include <seccomp.h>

#include <cerrno>
#include <cstdint>
#include <memory>

namespace holdfast {

using SeccompContext = std::unique_ptr<void, void (*)(scmp_filter_ctx)>;

// SCMP_ARCH_NATIVE if there is none.
inline std::uint32_t compat_architecture() {
    if (seccomp_arch_native() == SCMP_ARCH_X86_64) return SCMP_ARCH_X86;
    return seccomp_arch_native() == SCMP_ARCH_AARCH64 ? SCMP_ARCH_ARM : SCMP_ARCH_NATIVE;
}

// Null after a failure.
inline SeccompContext make_seccomp_context(std::uint32_t default_action) {
    SeccompContext context(seccomp_init(default_action), seccomp_release);
    const int added = seccomp_arch_add(context.get(), compat_architecture());
    if ((added != 0 && added != -EEXIST) ||
        seccomp_attr_set(context.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ERRNO(ENOSYS)) != 0)
        context.reset();
    return context;
}

}  // namespace holdfast
