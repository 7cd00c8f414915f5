// A limit on another process's CPU time is as good as a signal to it, and Landlock does not look at limits.
#pragma once

#include "api/base/result.h"

namespace holdfast {

// From now on this thread, and all that it starts, can set limits only as process 0, which means the caller.
// It needs no_new_privs. Where the kernel has no seccomp, it does nothing.
Status guard_others_limits();

}  // namespace holdfast
