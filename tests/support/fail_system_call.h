// Makes one system call fail, or do nothing, as on a host that lacks it.
#pragma once

#include <seccomp.h>

namespace holdfast::test {

// For this thread and all that it starts. With 0 the call succeeds without effect.
[[nodiscard]] inline bool fail_system_call(const char* name, int error) {
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    const bool loaded = seccomp_rule_add(filter, SCMP_ACT_ERRNO(error), seccomp_syscall_resolve_name(name), 0) == 0 &&
                        seccomp_load(filter) == 0;
    seccomp_release(filter);
    return loaded;
}

}  // namespace holdfast::test
