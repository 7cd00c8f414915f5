// Pair sums on the CPU: threads take tiles, and the caller folds them in order.
#include <algorithm>
#include <numbers>

#include "kernels/pairsum/cpu_tile.h"
#include "kernels/pairsum/summer.h"

namespace holdfast::kernels::pairsum {
namespace {

constexpr std::size_t tiles_per_thread = 32;  // between two folds

template <class Real>
class CpuSummer final : public Summer {
public:
    using SumTile = void (*)(const Block<Real>&, const Block<Real>&, TileSums&);

    CpuSummer(const Problem& problem, Workers& workers, SumTile sum_tile, double stretch = 1)
        : workers_(workers),
          sum_tile_(sum_tile),
          parts_(problem.parts()),
          blocks_(problem.blocks()),
          sums_(tiles_per_thread * workers.threads()) {
        for (std::size_t i = 0; i < problem.points.size(); ++i) {
            Block<Real>& block = blocks_[i / block_points];
            const Point& point = problem.points[i];
            for (std::size_t axis = 0; axis < 3; ++axis) {
                block.place[axis][i % block_points] = static_cast<Real>(point.place[axis] * stretch);
            }
            for (std::size_t part = 0; part < 2; ++part) {
                block.weight[part][i % block_points] = static_cast<Real>(point.weight[part]);
            }
        }
    }

    std::uint64_t width() const override { return workers_.threads(); }

    Outcome<void> set_totals(std::span<const Total> totals) override {
        totals_.assign(totals.begin(), totals.end());
        return {};
    }

    Outcome<void> add_tiles(std::uint64_t first, std::uint64_t count) override {
        for (const std::uint64_t end = first + count; first < end; first += sums_.size()) {
            const std::size_t tiles = std::min<std::uint64_t>(sums_.size(), end - first);
            workers_.for_each(tiles, [&](std::size_t i) {
                const Tile tile = tile_at(first + i, blocks_.size());
                sum_tile_(blocks_[tile.row_block], blocks_[tile.column_block], sums_[i]);
            });
            for (std::size_t i = 0; i < tiles; ++i) {
                const Tile tile = tile_at(first + i, blocks_.size());
                fold(tile.row_block, sums_[i].rows);
                if (tile.column_block != tile.row_block) fold(tile.column_block, sums_[i].columns);
            }
        }
        return {};
    }

    Outcome<std::vector<Total>> totals() override { return totals_; }

private:
    void fold(std::size_t block, const SideSums& sums) {
        Total* const totals = &totals_[block * block_points * parts_];
        for (std::size_t part = 0; part < parts_; ++part) {
            for (std::size_t i = 0; i < block_points; ++i) add_to(totals[i * parts_ + part], sums[part][i]);
        }
    }

    Workers& workers_;
    SumTile sum_tile_;
    std::size_t parts_;
    std::vector<Block<Real>> blocks_;
    std::vector<TileSums> sums_;
    std::vector<Total> totals_;
};

}  // namespace

std::unique_ptr<Summer> make_cpu_summer(const Problem& problem, Workers& workers) {
    using Single = CpuSummer<float>;
    using Double = CpuSummer<double>;
    if (problem.form == Form::distance) return std::make_unique<Single>(problem, workers, sum_distance_tile);
    if (problem.form == Form::wave) {
        return std::make_unique<Single>(problem, workers, Single::SumTile{sum_wave_tile}, std::numbers::inv_pi / 2);
    }
    return std::make_unique<Double>(problem, workers, Double::SumTile{sum_wave_tile});
}

}  // namespace holdfast::kernels::pairsum
