#include "tests/bench/denoise_bench.h"

#include <cstdio>
#include <map>

#include "tests/bench/denoise_entrants.h"

namespace holdfast::bench {
namespace {

using kernels::Api;

constexpr std::size_t checked_pixels = 100;

void print_heading(const std::string& device, const char* peer) {
    fmt::print("\nDenoising on {}; the peer is {}\n", device, peer);
    fmt::print("{:<20} {:>3} {:>6} {:>5} {:>9} {:>9} {:>8} {:>6} {:>6} {:>7} {:>5} {:>8} {:>8}\n", "picture", "h",
               "search", "block", "ours ms", "queued ms", "peer ms", "ratio", "gap", "differ", "most", "slice ms",
               "host CPU");
}

// Whether ours is the float64 mean, rounded, and within one level of the peer's result if there is one.
bool print_row(const DenoiseCase& job, const DenoiseFigures& ours, const DenoiseFigures& peer) {
    const test::Format& format = job.format;
    const double gap = test::worst_gap(job.settings, format, job.pixels, ours.result, checked_pixels);
    std::size_t differing = 0;
    int most = 0;
    for (std::size_t i = 0; i < peer.result.size(); ++i) {
        const int apart = std::abs(std::to_integer<int>(ours.result[i]) - std::to_integer<int>(peer.result[i]));
        differing += apart != 0 ? 1 : 0;
        most = std::max(most, apart);
    }
    const bool timed = peer.time > Seconds(0);
    const bool compared = !peer.result.empty();
    fmt::print("{:<20} {:>3} {:>6} {:>5} {:>9.3f} {:>9.3f} {:>8} {:>6} {:>6.3f} {:>7} {:>5} {:>8.1f} {:>7.0f}%\n",
               fmt::format("{}x{} {}{}", format.width, format.height, format.channels == 1 ? "grey" : "colour",
                           format.sample_bytes == 2 ? " 16" : ""),
               job.settings.h, job.settings.search, job.settings.block, 1e3 * ours.time.count(),
               1e3 * ours.queued.count(), timed ? fmt::format("{:.2f}", 1e3 * peer.time.count()) : "-",
               timed ? fmt::format("{:.1f}", peer.time / ours.time) : "-", gap,
               compared ? std::to_string(differing) : "-", compared ? std::to_string(most) : "-",
               1e3 * ours.longest_slice.count(), 100 * ours.host_load);
    std::fflush(stdout);
    return gap <= (format.sample_bytes == 1 ? 0.51 : 0.8) && most <= 1;
}

std::vector<DenoiseCase> gpu_cases() {
    const test::Format full_hd{1920, 1080};
    return {{{1280, 720}},
            {{3840, 2160}},
            {full_hd},
            {{640, 480}},
            {{6000, 4000}},
            {{1920, 1080, 1}},
            {full_hd, {1}},
            {full_hd, {10, 11, 3}},
            {full_hd, {10, 15, 5}},
            {full_hd, {10, 21, 7}},
            {full_hd, {20, 35, 7}},
            {full_hd, {20, 21, 11}},
            {{1280, 720}, {20, 21, 15}},
            {{1280, 720, 3, 2}},
            {{9, 7}, {25}}};
}

bool bench_gpus(const Path& opencv) {
    std::vector<kernels::DeviceInfo> devices;
    for (const Api api : {Api::cuda, Api::opencl}) {
        for (const auto& device : list_devices(api).value_or(std::vector<kernels::DeviceInfo>())) {
            if (device.is_gpu) devices.push_back(device);
        }
    }
    if (devices.empty()) {
        fmt::print("\nDenoising on a GPU is not measured: there is none.\n");
        return true;
    }
    const std::vector<DenoiseCase> jobs = gpu_cases();
    std::map<std::string, std::vector<DenoiseFigures>> peers;  // by card, for OpenCL's turn too
    bool right = true;
    for (const kernels::DeviceInfo& device : devices) {
        const auto gpu = open_gpu(device);
        if (!gpu) throw std::runtime_error(gpu.error().message);
        print_heading(device.name + (device.api == Api::cuda ? " through CUDA" : " through OpenCL"),
                      opencv.empty() ? "missing; name it with --opencv" : "OpenCV's CUDA kernel");
        std::vector<DenoiseFigures>& peer = peers.try_emplace(device.uuid, jobs.size()).first->second;
        for (std::size_t i = 0; i < jobs.size(); ++i) {
            if (device.api == Api::cuda && !opencv.empty() && jobs[i].format.sample_bytes == 1) {
                peer[i] = time_opencv(jobs[i], **gpu, opencv);
            }
            right &= print_row(jobs[i], time_ours(jobs[i], *make_gpu_engine(jobs[i].settings, **gpu)), peer[i]);
        }
    }
    return right;
}

bool bench_cpu() {
    print_heading("one CPU thread", "the plain scalar loop");
    kernels::Workers workers(1);
    bool right = true;
    for (const test::Settings& settings : {test::Settings{}, {10, 11, 3}, {20, 21, 11}}) {
        const DenoiseCase job{{640, 360}, settings};
        right &= print_row(job, time_ours(job, *make_cpu_engine(settings, workers)), time_scalar_loop(job));
    }
    return right;
}

}  // namespace

bool bench_denoise(const Path& opencv) {
    const bool right = bench_gpus(opencv);
    return bench_cpu() && right;
}

}  // namespace holdfast::bench
