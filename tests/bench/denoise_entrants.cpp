#include "tests/bench/denoise_entrants.h"

#include <dlfcn.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <functional>

#include "api/os/clock.h"
#include "api/runtime/slicer.h"
#include "tests/support/must.h"

namespace holdfast::bench {
namespace {

constexpr Seconds time_per_figure{0.1};
constexpr std::size_t least_runs = 3;
constexpr std::size_t most_runs = 41;

// OpenCV's PtrStepSz<uchar>, its BORDER_REFLECT_101, and its function for one and for three channels.
struct OpenCvPicture {
    void* data;
    std::size_t row_bytes;
    int width;
    int height;
};
constexpr int reflect_101 = 4;
using OpenCvCall = void(const OpenCvPicture& in, OpenCvPicture out, int search_radius, int block_radius, float h,
                        int border, void* stream);
constexpr const char* opencv_symbol =
    "_ZN2cv4cuda6device7imgproc18nlm_bruteforce_gpuI{}EEvRKNS0_9PtrStepSzIhEES{}_iifiP11CUstream_st";

// After one run to warm up.
DenoiseFigures measure(const std::function<void()>& body) {
    body();
    std::vector<Seconds> times;
    Seconds elapsed{};
    const std::clock_t cpu_before = std::clock();
    while (times.size() < least_runs || (elapsed < time_per_figure && times.size() < most_runs)) {
        const MonoTime before = mono_now();
        body();
        elapsed += times.emplace_back(mono_now() - before);
    }
    std::sort(times.begin(), times.end());
    return {.time = times[times.size() / 2],
            .host_load = static_cast<double>(std::clock() - cpu_before) / CLOCKS_PER_SEC / elapsed.count()};
}

void scalar_pixel(const DenoiseCase& job, std::ptrdiff_t place, std::vector<std::byte>& result) {
    const auto* const own = reinterpret_cast<const unsigned char*>(job.pixels.data()) + place;
    const auto row = static_cast<std::ptrdiff_t>(job.format.row_bytes());
    const std::ptrdiff_t search = job.settings.search / 2;
    const std::ptrdiff_t block = job.settings.block / 2;
    const auto exponents = exponents_for(job.settings, job.format);
    std::array<float, 3> sums{};
    float weights = 0;
    for (std::ptrdiff_t dy = -search; dy <= search; ++dy) {
        for (std::ptrdiff_t dx = -search; dx <= search; ++dx) {
            const unsigned char* const other = own + dy * row + 3 * dx;
            int difference = 0;
            for (std::ptrdiff_t y = -block; y <= block; ++y) {
                for (std::ptrdiff_t i = y * row - 3 * block; i < y * row + 3 * block + 3; ++i) {
                    difference += (own[i] - other[i]) * (own[i] - other[i]);
                }
            }
            const float weight = std::exp2(static_cast<float>(difference) * exponents.per_difference +
                                           static_cast<float>(dx * dx + dy * dy) * exponents.per_distance);
            weights += weight;
            for (int c = 0; c < 3; ++c) sums[c] += weight * static_cast<float>(other[c]);
        }
    }
    for (int c = 0; c < 3; ++c) result[place + c] = static_cast<std::byte>(std::lrint(sums[c] / weights));
}

}  // namespace

DenoiseFigures time_ours(const DenoiseCase& job, kernels::denoise::Engine& engine) {
    const kernels::denoise::Piece piece{job.format, {0, job.format.height}};
    const auto schedule = engine.schedule(piece);
    const auto canvas = must(engine.make_canvas(piece));
    must(canvas->put(job.pixels));
    canvas->queue(0, 1);  // some drivers finish building a program only now
    must(engine.finish());

    Seconds longest{};
    DenoiseFigures figures = measure([&] {
        runtime::Slicer slicer(schedule.shape().width);
        for (std::uint64_t done = 0; done < schedule.steps();) {
            const std::uint64_t count = std::min(slicer.next(), schedule.steps() - done);
            const MonoTime before = mono_now();
            canvas->queue(done, count);
            must(engine.finish());
            const Seconds took = mono_now() - before;
            slicer.record(count, took);
            longest = std::max(longest, took);
            done += count;
        }
    });
    figures.longest_slice = longest;
    figures.result.resize(piece.result_bytes());
    must(canvas->get(figures.result));

    const int in_a_row = std::min(static_cast<int>(runtime::Slicer::target / figures.time), 100);
    const auto queue_all = [&] {
        for (int i = 0; i < in_a_row; ++i) canvas->queue(0, schedule.steps());
        must(engine.finish());
    };
    figures.queued = in_a_row > 1 ? measure(queue_all).time / in_a_row : figures.time;
    return figures;
}

DenoiseFigures time_opencv(const DenoiseCase& job, kernels::Gpu& cuda, const Path& library) {
    const test::Format& format = job.format;
    const bool grey = format.channels == 1;
    const std::string symbol = fmt::format(opencv_symbol, grey ? "h" : "6uchar3", grey ? 5 : 6);
    // It stays loaded: a CUDA runtime does not like to be unloaded.
    const std::shared_ptr<void> loaded(dlopen(absolute(library).c_str(), RTLD_NOW | RTLD_NODELETE), [](void* handle) {
        if (handle != nullptr) dlclose(handle);
    });
    auto* const call = reinterpret_cast<OpenCvCall*>(loaded ? dlsym(loaded.get(), symbol.c_str()) : nullptr);
    if (call == nullptr) throw std::runtime_error(dlerror());

    const kernels::Buffer in = cuda.allocate(format.bytes());
    const kernels::Buffer out = cuda.allocate(format.bytes());
    cuda.write<std::byte>(in, job.pixels);
    must(cuda.finish());
    const auto picture = [&](const kernels::Buffer& buffer) {
        return OpenCvPicture{buffer.memory.get(), format.row_bytes(), static_cast<int>(format.width),
                             static_cast<int>(format.height)};
    };
    // Without a stream, the call waits for its kernel.
    DenoiseFigures figures = measure([&] {
        call(picture(in), picture(out), static_cast<int>(job.settings.search / 2),
             static_cast<int>(job.settings.block / 2), static_cast<float>(job.settings.h), reflect_101, nullptr);
    });
    figures.result.resize(format.bytes());
    must(cuda.read<std::byte>(out, figures.result));
    return figures;
}

DenoiseFigures time_scalar_loop(const DenoiseCase& job) {
    const test::Format& format = job.format;
    const std::size_t reach = job.settings.reach();
    const std::size_t rows = 1;
    std::vector<std::byte> result(format.bytes());
    DenoiseFigures figures = measure([&] {
        for (std::size_t y = reach; y < reach + rows; ++y) {
            for (std::size_t x = reach; x < format.width - reach; ++x) {
                scalar_pixel(job, static_cast<std::ptrdiff_t>(y * format.row_bytes() + 3 * x), result);
            }
        }
    });
    figures.time *=
        static_cast<double>(format.width) * format.height / static_cast<double>(rows * (format.width - 2 * reach));
    return figures;
}

}  // namespace holdfast::bench
