// Times Lucas-Lehmer iterations, ours and those of the peers.
#pragma once

#include <map>
#include <vector>

#include "api/base/time.h"
#include "api/os/files.h"
#include "kernels/lucas/tester.h"

namespace holdfast::bench {

struct LucasFigures {
    Seconds iteration{};                              // 0 if it was not measured
    std::map<std::uint64_t, std::uint64_t> residues;  // by iteration
    Seconds longest_slice{};
    double host_load = 0;  // of the thread that drives the card
    std::uint32_t length = 0;
};

// Every GPU with double precision, once through each interface.
std::vector<kernels::DeviceInfo> lucas_devices();

// A real run, in slices and with its checks.
LucasFigures time_our_test(kernels::Gpu& gpu, std::uint32_t exponent, kernels::lucas::Method method);

// Both take the first card, and are timed by their own reports.
LucasFigures time_prpll(const Path& program, std::uint32_t exponent, const char* shape, const char* options);
LucasFigures time_cudalucas(const Path& program, std::uint32_t exponent, const char* length);

}  // namespace holdfast::bench
