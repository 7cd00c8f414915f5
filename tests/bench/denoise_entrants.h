// Times our denoising and its peers, each with the picture already in place.
#pragma once

#include "api/base/time.h"
#include "api/os/files.h"
#include "kernels/denoise/engine.h"
#include "tests/kernels/denoise/reference.h"

namespace holdfast::bench {

struct DenoiseCase {
    test::Format format;
    test::Settings settings;
    std::vector<std::byte> pixels = test::noisy_picture(format, settings.h);
};

struct DenoiseFigures {
    Seconds time{};    // the median for one picture, on the host's clock
    Seconds queued{};  // for each of many that follow one another without a wait
    Seconds longest_slice{};
    double host_load = 0;  // the process's CPU time over the elapsed time
    std::vector<std::byte> result;
};

// These throw if the device fails.

// In slices, as the runtime drives it, starting small in every run.
DenoiseFigures time_ours(const DenoiseCase& job, kernels::denoise::Engine& engine);

// `library` is a shared library that exports OpenCV's cv::cuda::device::imgproc::nlm_bruteforce_gpu. 8 bits only.
DenoiseFigures time_opencv(const DenoiseCase& job, kernels::Gpu& cuda, const Path& library);

// Does some pixels away from the edges, and scales the time up to all of them. 8-bit colour only.
DenoiseFigures time_scalar_loop(const DenoiseCase& job);

}  // namespace holdfast::bench
