#include "tests/bench/pairsum_entrants.h"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <functional>

#include "api/os/clock.h"
#include "api/runtime/slicer.h"
#include "tests/support/must.h"

namespace holdfast::kernels {
extern const Code peer_distance, peer_wave;
}

namespace holdfast::bench {
namespace {

using kernels::pairsum::Total;
using test::Interaction;

constexpr std::size_t checked_rows = 256;

Figures measure(int runs, const std::function<void()>& reset, const std::function<void()>& body) {
    std::vector<Seconds> times;
    Seconds elapsed{};
    std::clock_t busy = 0;
    for (int run = -1; run < runs; ++run) {
        reset();
        const std::clock_t cpu_before = std::clock();
        const MonoTime before = mono_now();
        body();
        if (run < 0) continue;
        elapsed += times.emplace_back(mono_now() - before);
        busy += std::clock() - cpu_before;
    }
    std::sort(times.begin(), times.end());
    return {.time = times[times.size() / 2], .host_load = static_cast<double>(busy) / CLOCKS_PER_SEC / elapsed.count()};
}

struct FloatPoints {
    explicit FloatPoints(const Case& job) {
        for (const auto& [place, weight] : job.points) {
            main.push_back({static_cast<float>(place[0]), static_cast<float>(place[1]), static_cast<float>(place[2]),
                            static_cast<float>(weight[0])});
            imaginary.push_back(static_cast<float>(weight[1]));
        }
    }

    std::vector<std::array<float, 4>> main;
    std::vector<float> imaginary;
};

template <bool Wave>
void scalar_row(const FloatPoints& points, std::size_t i, float k, std::vector<float>& results) {
    const std::array<float, 4> p = points.main[i];
    float re = 0;
    float im = 0;
    for (std::size_t j = 0; j < points.main.size(); ++j) {
        const std::array<float, 4>& q = points.main[j];
        const float x = p[0] - q[0], y = p[1] - q[1], z = p[2] - q[2];
        const float kr = k * std::sqrt(x * x + y * y + z * z);
        if constexpr (Wave) {
            re += std::cos(kr) * q[3] - std::sin(kr) * points.imaginary[j];
            im += std::sin(kr) * q[3] + std::cos(kr) * points.imaginary[j];
        } else {
            re += kr * q[3];
        }
    }
    results[Wave ? 2 * i : i] = re;
    if (Wave) results[2 * i + 1] = im;
}

}  // namespace

Figures time_ours(const Case& job, const kernels::pairsum::Problem& problem, kernels::pairsum::Summer& summer) {
    const std::uint64_t tiles = kernels::pairsum::tile_count(job.points.size());
    const std::vector<Total> zeros(problem.total_count());
    Seconds longest{};
    int run = 0;
    const auto reset = [&] {
        if (run++ == 1) longest = {};  // the first run loads the program
        must(summer.set_totals(zeros));
    };
    Figures figures = measure(job.runs, reset, [&] {
        runtime::Slicer slicer(summer.width());
        for (std::uint64_t done = 0; done < tiles;) {
            const std::uint64_t count = std::min(slicer.next(), tiles - done);
            const MonoTime before = mono_now();
            must(summer.add_tiles(done, count));
            const Seconds took = mono_now() - before;
            slicer.record(count, took);
            longest = std::max(longest, took);
            done += count;
        }
    });
    figures.longest_slice = longest;
    const std::vector<float> results = test::results_of(problem, must(summer.totals()));
    figures.error = test::worst_error(job.points, job.interaction, job.k, results, checked_rows);
    return figures;
}

Figures time_tiled_peer(const Case& job, kernels::Gpu& gpu) {
    const bool wave = job.interaction == Interaction::wave;
    const kernels::Code& code = wave ? kernels::peer_wave : kernels::peer_distance;
    const unsigned targets = 8;  // as in the kernel
    const unsigned slice_count = job.points.size() <= 262'144 ? 128 : 32;
    const auto count = static_cast<unsigned>(job.points.size());
    const auto k = static_cast<float>(job.k);

    const FloatPoints points(job);
    std::vector<float> results(count * parts_of(job.interaction));
    const kernels::Buffer main = gpu.allocate(count * sizeof points.main[0]);
    const kernels::Buffer imaginary = gpu.allocate(count * sizeof(float));
    const kernels::Buffer slices = gpu.allocate(2 * sizeof(float) * count * slice_count);
    const kernels::Buffer out = gpu.allocate(results.size() * sizeof(float));
    gpu.write(main, std::span(points.main));
    gpu.write(imaginary, std::span(points.imaginary));
    const kernels::Kernel sum = gpu.kernel(code, "sum_slice");
    const kernels::Kernel add = gpu.kernel(code, "add_slices");

    const auto reset = [&] { must(gpu.finish()); };
    Figures figures = measure(job.runs, reset, [&] {
        gpu.launch(sum, {count / sum.threads / targets, slice_count}, main, imaginary, slices, count,
                   count / slice_count, k);
        gpu.launch(add, {count / add.threads}, slices, out, count, slice_count, k);
        must(gpu.finish());
    });
    must(gpu.read(out, std::span(results)));
    figures.error = test::worst_error(job.points, job.interaction, job.k, results, checked_rows);
    return figures;
}

Figures time_scalar_loop(const Case& job) {
    const FloatPoints points(job);
    const std::size_t count = job.points.size();
    const auto row = job.interaction == Interaction::wave ? scalar_row<true> : scalar_row<false>;
    std::vector<float> results(count * parts_of(job.interaction));
    const auto reset = [] {};
    Figures figures = measure(job.runs, reset, [&] {
        for (std::size_t sample = 0; sample < checked_rows; ++sample) {
            row(points, test::sampled_row(sample, checked_rows, count), static_cast<float>(job.k), results);
        }
    });
    figures.time *= static_cast<double>(count) / checked_rows;
    figures.error = test::worst_error(job.points, job.interaction, job.k, results, checked_rows);
    return figures;
}

}  // namespace holdfast::bench
