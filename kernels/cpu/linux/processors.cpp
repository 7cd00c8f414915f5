// Counts processors by the affinity mask.
#include <sched.h>

#include <algorithm>

#include "kernels/cpu/workers.h"

namespace holdfast::kernels {

unsigned usable_processors() {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
    return std::max(1U, std::thread::hardware_concurrency());
}

}  // namespace holdfast::kernels
