// The host's side of tiles.cl.
#include <algorithm>
#include <cmath>

#include "kernels/pairsum/summer.h"

namespace holdfast::kernels {
extern const Code pairsum_distance, pairsum_wave, pairsum_wave_paired, pairsum_wave_double;
}

namespace holdfast::kernels::pairsum {
namespace {

// A launch ends with idle multiprocessors, so it should be long; but each of its tiles needs memory for its sums.
constexpr std::uint64_t launch_tiles_per_unit = 256;
constexpr std::uint64_t max_launch_tiles = 36'000;

struct DistancePoint {
    std::array<float, 3> place;
    float weight;
};

struct WavePoint {
    std::array<float, 3> place;
    std::array<float, 2> weight;
    std::array<float, 3> place_low;
};

struct DoublePoint {
    std::array<double, 3> place;
    std::array<float, 2> weight;
};

template <std::size_t Size>
std::array<float, Size> narrow(const std::array<double, Size>& values) {
    std::array<float, Size> result;
    for (std::size_t i = 0; i < Size; ++i) result[i] = static_cast<float>(values[i]);
    return result;
}

WavePoint on_grid(const Point& point, double spacing) {
    WavePoint result{.weight = narrow(point.weight)};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const double high = std::rint(point.place[axis] / spacing) * spacing;
        result.place[axis] = static_cast<float>(high);
        result.place_low[axis] = static_cast<float>(point.place[axis] - high);
    }
    return result;
}

// The last block is filled up with weightless points.
template <class Convert>
Buffer upload_as(const Problem& problem, Gpu& gpu, Convert convert) {
    using Record = std::invoke_result_t<Convert, Point>;
    std::vector<Record> records(problem.blocks() * block_points);
    std::transform(problem.points.begin(), problem.points.end(), records.begin(), convert);
    return gpu.upload(records);
}

Buffer upload_points(const Problem& problem, Gpu& gpu) {
    if (problem.form == Form::distance) {
        return upload_as(problem, gpu,
                         [](const Point& p) { return DistancePoint{narrow(p.place), narrow(p.weight)[0]}; });
    }
    if (problem.form == Form::wave) {
        return upload_as(problem, gpu, [](const Point& p) { return WavePoint{narrow(p.place), narrow(p.weight)}; });
    }
    if (problem.form == Form::wave_double) {
        return upload_as(problem, gpu, [](const Point& p) { return DoublePoint{p.place, narrow(p.weight)}; });
    }
    // Any two places differ by at most 2^24 steps of this grid.
    const double spacing = std::ldexp(1.0, std::ilogb(std::max(problem.radius, 1.0)) - 22);
    return upload_as(problem, gpu, [spacing](const Point& p) { return on_grid(p, spacing); });
}

const Code& code_for(Form form) {
    if (form == Form::distance) return pairsum_distance;
    if (form == Form::wave) return pairsum_wave;
    return form == Form::wave_paired ? pairsum_wave_paired : pairsum_wave_double;
}

std::size_t tile_bytes(std::size_t parts) {
    return 2 * block_points * parts * sizeof(float);
}

class GpuSummer final : public Summer {
public:
    GpuSummer(const Problem& problem, Gpu& gpu, const Code& code)
        : gpu_(gpu),
          blocks_(static_cast<unsigned>(problem.blocks())),
          total_count_(problem.total_count()),
          launch_tiles_(std::min(
              {launch_tiles_per_unit * gpu.info().compute_units, max_launch_tiles, tile_count(problem.points.size())})),
          sum_(gpu.kernel(code, "sum_tiles")),
          fold_(gpu.kernel(code, "fold_tiles")),
          points_(upload_points(problem, gpu)),
          totals_(gpu.allocate(total_count_ * sizeof(Total))),
          sides_(gpu.allocate(launch_tiles_ * tile_bytes(problem.parts()))) {}

    std::uint64_t width() const override {
        // What other vendors call a compute unit can be a sixteenth of NVIDIA's.
        return std::uint64_t{gpu_.info().compute_units} * (gpu_.info().is_nvidia ? 16 : 1);
    }

    Outcome<void> set_totals(std::span<const Total> totals) override {
        gpu_.write(totals_, totals);
        return gpu_.finish();
    }

    Outcome<void> add_tiles(std::uint64_t first, std::uint64_t count) override {
        while (count > 0 && !gpu_.fault()) {
            const std::uint64_t launches = (count + launch_tiles_ - 1) / launch_tiles_;
            const auto tiles = static_cast<unsigned>(count / launches);
            const auto diagonal = static_cast<unsigned>(first / blocks_);
            const auto block = static_cast<unsigned>(first % blocks_);
            gpu_.launch(sum_, {tiles}, points_, sides_, blocks_, diagonal, block);
            gpu_.launch(fold_, {static_cast<unsigned>(total_count_ / fold_.threads)}, totals_, sides_, blocks_,
                        diagonal, block, tiles);
            first += tiles;
            count -= tiles;
        }
        return gpu_.finish();
    }

    Outcome<std::vector<Total>> totals() override {
        std::vector<Total> result(total_count_);
        return gpu_.read<Total>(totals_, result).map([&] { return std::move(result); });
    }

private:
    Gpu& gpu_;
    unsigned blocks_;
    std::size_t total_count_;
    std::uint64_t launch_tiles_;
    Kernel sum_;
    Kernel fold_;
    Buffer points_;
    Buffer totals_;
    Buffer sides_;
};

}  // namespace

std::unique_ptr<Summer> make_gpu_summer(const Problem& problem, Gpu& gpu) {
    if (problem.form == Form::wave_double && !gpu.info().has_double) {
        gpu.set_fault({Fault::Kind::unsuited,
                       "points this many wavelengths apart need double precision (cl_khr_fp64), "
                       "which " +
                           gpu.info().name + " lacks"});
    }
    return std::make_unique<GpuSummer>(problem, gpu, code_for(problem.form));
}

std::size_t gpu_bytes_needed(std::size_t points, Interaction interaction) {
    const std::size_t parts = parts_of(interaction);
    return block_count(points) * block_points * parts * (sizeof(DistancePoint) + sizeof(Total)) +
           std::min(max_launch_tiles, tile_count(points)) * tile_bytes(parts);
}

}  // namespace holdfast::kernels::pairsum
