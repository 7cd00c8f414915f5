// Non-local means on the CPU: threads take the tiles of a run.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "kernels/denoise/cpu_tile.h"
#include "kernels/denoise/engine.h"

namespace holdfast::kernels::denoise {
namespace {

// Additions in a step: those of a 28 x 28 panel with 5 x 5 blocks.
constexpr double step_additions = 1.5e7;
constexpr std::uint32_t band_tiles_per_thread = 32;

struct Corner {
    std::size_t x;
    std::size_t y;
};

template <class Sample>
class CpuCanvas final : public Canvas {
public:
    CpuCanvas(const Settings& settings, const Piece& piece, const Schedule& schedule, Workers& workers)
        : settings_(settings),
          piece_(piece),
          schedule_(schedule),
          workers_(workers),
          mirror_(settings, piece),
          out_(piece.result_bytes() / sizeof(Sample)),
          carry_(schedule.carried_tiles()) {}

    Outcome<void> put(std::span<const std::byte> pixels) override {
        pixels_ = pixels.data();
        return {};
    }

    Outcome<void> get(std::span<std::byte> pixels) override {
        std::memcpy(pixels.data(), out_.data(), pixels.size());
        return {};
    }

    void queue(std::uint64_t first, std::uint64_t count) override {
        while (count > 0) {
            const TileRun run = schedule_.run(first, count);
            workers_.for_each(run.tiles, [&](std::size_t i) { step(run, run.first_tile + i); });
            first += run.tiles;
            count -= run.tiles;
        }
    }

private:
    void step(const TileRun& run, std::size_t tile) {
        const Panel& panel = run.panel;
        const Corner corner{tile % schedule_.tiles_across() * cpu_tile_width,
                            tile / schedule_.tiles_across() * cpu_tile_height};
        const std::uint32_t search = settings_.search;
        TileSums passing;
        TileSums& sums = carry_.empty() ? passing : carry_[tile - run.band_tile];
        if (panel.left == 0 && panel.top == 0) sums = {};
        add_panel(settings_, piece_.format, panel, patch(corner, {search / 2, search / 2, 1, 1}), patch(corner, panel),
                  sums);
        if (panel.left + panel.across == search && panel.top + panel.down == search) write_means(corner, sums);
    }

    // All that the tile's blocks cover at the panel's offsets.
    Patch patch(Corner corner, const Panel& panel) const {
        const std::size_t channels = piece_.format.channels;
        const std::size_t width = cpu_tile_width + settings_.block + panel.across - 2;
        const std::size_t height = cpu_tile_height + settings_.block + panel.down - 2;
        Patch result{.pitch = (width / max_lanes + 2) * max_lanes};
        result.samples.resize(result.pitch * channels * height);
        const std::uint32_t* const columns = &mirror_.columns[corner.x + panel.left];
        for (std::size_t y = 0; y < height; ++y) {
            for (std::size_t c = 0; c < channels; ++c) {
                const std::byte* const from = pixels_ + (mirror_.rows[corner.y + panel.top + y] + c) * sizeof(Sample);
                float* const to = &result.samples[(y * channels + c) * result.pitch];
                for (std::size_t x = 0; x < width; ++x) {
                    Sample sample = 0;
                    std::memcpy(&sample, from + columns[x] * sizeof sample, sizeof sample);
                    to[x] = sample;
                }
            }
        }
        return result;
    }

    void write_means(Corner corner, const TileSums& sums) {
        const Format& format = piece_.format;
        for (std::size_t y = 0; y < std::min(cpu_tile_height, piece_.rows.count - corner.y); ++y) {
            Sample* to = &out_[((corner.y + y) * format.width + corner.x) * format.channels];
            for (std::size_t x = 0; x < std::min(cpu_tile_width, format.width - corner.x); ++x) {
                for (std::size_t c = 0; c < format.channels; ++c) {
                    const float mean = std::rint(sums.rows[y][c + 1][x] / sums.rows[y][0][x]);
                    *to++ = static_cast<Sample>(std::min<float>(mean, std::numeric_limits<Sample>::max()));
                }
            }
        }
    }

    Settings settings_;
    Piece piece_;
    Schedule schedule_;
    Workers& workers_;
    Mirror mirror_;
    const std::byte* pixels_ = nullptr;
    std::vector<Sample> out_;
    std::vector<TileSums> carry_;
};

class CpuEngine final : public Engine {
public:
    CpuEngine(const Settings& settings, Workers& workers) : settings_(settings), workers_(workers) {}

    Schedule schedule(const Piece& piece) const override {
        const double block = settings_.block;
        const double additions = (cpu_tile_height * block + 3 * (cpu_tile_height + block)) * (cpu_tile_width + block);
        const auto panel = static_cast<std::uint32_t>(std::sqrt(step_additions / additions));
        const unsigned threads = workers_.threads();
        return {settings_, piece, {cpu_tile_width, cpu_tile_height, panel, band_tiles_per_thread * threads, threads}};
    }

    Outcome<std::unique_ptr<Canvas>> make_canvas(const Piece& piece) override {
        if (piece.format.sample_bytes == 1) {
            return std::make_unique<CpuCanvas<std::uint8_t>>(settings_, piece, schedule(piece), workers_);
        }
        return std::make_unique<CpuCanvas<std::uint16_t>>(settings_, piece, schedule(piece), workers_);
    }

    Outcome<void> finish() override { return {}; }

private:
    Settings settings_;
    Workers& workers_;
};

}  // namespace

std::unique_ptr<Engine> make_cpu_engine(const Settings& settings, Workers& workers) {
    return std::make_unique<CpuEngine>(settings, workers);
}

}  // namespace holdfast::kernels::denoise
