// What /proc tells of a process and its descendants.
#pragma once

#include <optional>
#include <vector>

#include "api/base/time.h"

namespace holdfast {

struct ProcessFacts {
    int parent = 0;
    Seconds own_cpu{};
    Seconds reaped_cpu{};  // of the children that it has waited for
    double resident_bytes = 0;
};

std::optional<ProcessFacts> facts_of(int pid);

// Parents before their children.
std::vector<int> descendants_of(int pid);

// The same by reading all of /proc, which kernels built without lists of children need.
std::vector<int> descendants_by_scan(int pid);

}  // namespace holdfast
