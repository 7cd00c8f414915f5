// What a running process costs its host, from /proc.
#pragma once

#include <vector>

#include "api/base/time.h"

namespace holdfast::test {

// Its threads count, and its children do not.
struct ProcessCosts {
    Seconds cpu{};
    double wakeups = 0;
    double written_bytes = 0;  // to files, whether or not they have reached the disk
    double proportional_bytes = 0;
    double private_bytes = 0;  // heap and stacks
    int descriptors = 0;
};

ProcessCosts costs_of(int pid);
std::vector<int> descendants_of(int pid);

}  // namespace holdfast::test
