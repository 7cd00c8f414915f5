// Times our pair sums and their peers, each with its data already in place.
#pragma once

#include "api/base/time.h"
#include "kernels/pairsum/summer.h"
#include "tests/kernels/pairsum/reference.h"

namespace holdfast::bench {

struct Case {
    std::vector<test::Point> points;  // a multiple of 32,768, for the tiled peer
    test::Interaction interaction = test::Interaction::distance;
    double k = 10;
    int runs = 5;  // after one to warm up
};

struct Figures {
    Seconds time{};  // the median, on the host's clock
    double error = 0;
    Seconds longest_slice{};
    double host_load = 0;  // the process's CPU time over the elapsed time
};

// These throw if the device fails.

// In slices, as the runtime drives it, starting small in every run.
Figures time_ours(const Case& job, const kernels::pairsum::Problem& problem, kernels::pairsum::Summer& summer);

Figures time_tiled_peer(const Case& job, kernels::Gpu& gpu);

// Does some of the rows, and scales the time up to all of them.
Figures time_scalar_loop(const Case& job);

}  // namespace holdfast::bench
