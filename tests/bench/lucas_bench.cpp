#include "tests/bench/lucas_bench.h"

#include <cstdio>

#include "tests/bench/lucas_entrants.h"

namespace holdfast::bench {
namespace {

using kernels::Api;
using kernels::lucas::Method;

struct Case {
    std::uint32_t exponent;
    std::uint64_t after_1000, after_10000;  // on which CUDALucas agrees with PRPLL or GMP

    // The fastest that a search found on an H200.
    const char* prpll_shape = nullptr;
    const char* prpll_options = nullptr;
    const char* cudalucas_length = nullptr;
};

constexpr const char* small_options = "INPLACE=1,TABMUL_CHAIN=1,WMUL=4";

constexpr std::array<Case, 8> cases{{
    {1257787, 0x02a5dde454358a1e, 0x3f45bf9bea7213ea, "256:2:256:202", small_options, "64K"},
    {3021377, 0x13d39f839e010b76, 0x6387a70a85d46baf, "256:2:256:202", small_options, "160K"},
    {6410821, 0x85ff5271ada3a5a2, 0x04f24534b29682db},
    {27694591, 0x0a870d08a8a63ddd, 0xab625ffe99c3d38c},
    {38635771, 0xb5622e887bb4d8fa, 0x1c491d8534add407, "512:4:512:202", "INPLACE=1,WMUL=4,UNROLL_W=0", "2048K"},
    {65911957, 0xe5f4cb19a98319c9, 0x40cbba441b806e5e, "512:7:512:202", "INPLACE=1,NOREG=1,WMUL=4", "3584K"},
    {80915629, 0x6bcca8b04cfa758a, 0xee39bb0f3c2d1306},
    {136279841, 0x4ee63377874a4bde, 0xaab33773defbeb29, "512:15:512:202",
     "INPLACE=1,L2_STRIPING=4,MULTI_Q=1,WMUL=4,STORES=3,ZEROHACK_H=0", "7776K"},
}};

struct Peers {
    LucasFigures prpll, cudalucas, our_cuda;
};

std::string beside(const LucasFigures& ours, const LucasFigures& peer) {
    if (peer.iteration == Seconds(0)) return fmt::format("{:>12} {:>5}", "-", "-");
    return fmt::format("{:>12.1f} {:>5.2f}", 1e6 * peer.iteration.count(), peer.iteration / ours.iteration);
}

bool agree(const LucasFigures& ours, const LucasFigures& peer) {
    return std::ranges::all_of(peer.residues, [&](const auto& theirs) {
        return !ours.residues.contains(theirs.first) || ours.residues.at(theirs.first) == theirs.second;
    });
}

bool print_row(const Case& job, const LucasFigures& ours, const LucasFigures& prp, const Peers& peers) {
    const bool right = ours.residues.at(1000) == job.after_1000 && ours.residues.at(10'000) == job.after_10000 &&
                       agree(ours, peers.prpll) && agree(ours, peers.cudalucas) && agree(ours, peers.our_cuda);
    const std::size_t bytes = gpu_bytes_needed(kernels::lucas::shape_of_length(ours.length).value(), false);
    fmt::print("{:>9} {:>6} {:>7.1f} {:>7.1f} {} {} {} {:>5} {:>8.1f} {:>7.0f}% {:>8}\n", job.exponent,
               kernels::lucas::describe_length(ours.length), 1e6 * ours.iteration.count(), 1e6 * prp.iteration.count(),
               beside(ours, peers.prpll), beside(ours, peers.cudalucas), beside(ours, peers.our_cuda),
               (bytes >> 20) + 1, 1e3 * ours.longest_slice.count(), 100 * ours.host_load, right ? "right" : "WRONG");
    std::fflush(stdout);
    return right;
}

}  // namespace

bool bench_lucas(const Path& prpll, const Path& cudalucas) {
    const std::vector<kernels::DeviceInfo> devices = lucas_devices();
    std::map<std::uint32_t, Peers> on_first_card;
    for (const Case& job : cases) {
        if (devices.empty() || job.prpll_shape == nullptr) continue;
        on_first_card[job.exponent] = {time_prpll(prpll, job.exponent, job.prpll_shape, job.prpll_options),
                                       time_cudalucas(cudalucas, job.exponent, job.cudalucas_length)};
    }
    bool right = true;
    for (const kernels::DeviceInfo& device : devices) {
        const auto gpu = open_gpu(device);
        if (!gpu) throw std::runtime_error(gpu.error().message);
        fmt::print("\nLucas-Lehmer on {} through {}, in microseconds an iteration\n", device.name,
                   device.api == Api::cuda ? "CUDA" : "OpenCL");
        fmt::print("{:>9} {:>6} {:>7} {:>7} {:>12} ratio {:>12} ratio {:>12} ratio {:>5} slice ms host CPU residues\n",
                   "exponent", "length", "ours", "as PRP", "PRPLL", "CUDALucas", "our CUDA", "MiB");
        const bool first_card = device.uuid == devices.front().uuid && device.name == devices.front().name;
        for (const Case& job : cases) {
            const LucasFigures ours = time_our_test(**gpu, job.exponent, Method::lucas_lehmer);
            right &= print_row(job, ours, time_our_test(**gpu, job.exponent, Method::prp),
                               first_card ? on_first_card[job.exponent] : Peers());
            if (first_card && device.api == Api::cuda) on_first_card[job.exponent].our_cuda = ours;
        }
    }
    return right;
}

}  // namespace holdfast::bench
