// The host's side of small_blocks.cl, tensor_blocks.cl and any_blocks.cl.
#include <algorithm>
#include <cmath>

#include "kernels/denoise/engine.h"

namespace holdfast::kernels {
extern const Code denoise_grey_1, denoise_grey_3, denoise_grey_5, denoise_grey_7, denoise_grey_9, denoise_grey_11,
    denoise_grey_5_folded, denoise_grey_any, denoise_grey_deep;
extern const Code denoise_colour_1, denoise_colour_3, denoise_colour_5, denoise_colour_7, denoise_colour_9,
    denoise_colour_11, denoise_colour_5_folded, denoise_colour_3_tensor, denoise_colour_5_tensor, denoise_colour_any,
    denoise_colour_deep;
}  // namespace holdfast::kernels

namespace holdfast::kernels::denoise {
namespace {

struct Family {
    std::array<const Code*, DENOISE_MAX_SMALL_BLOCK / 2 + 1> small;
    const Code* folded_5;
    const Code* any;
    const Code* deep;
};

constexpr Family grey{
    {&denoise_grey_1, &denoise_grey_3, &denoise_grey_5, &denoise_grey_7, &denoise_grey_9, &denoise_grey_11},
    &denoise_grey_5_folded,
    &denoise_grey_any,
    &denoise_grey_deep};
constexpr Family colour{
    {&denoise_colour_1, &denoise_colour_3, &denoise_colour_5, &denoise_colour_7, &denoise_colour_9, &denoise_colour_11},
    &denoise_colour_5_folded,
    &denoise_colour_any,
    &denoise_colour_deep};

// Folding errs by as much as half a unit of D would. That is harmless only while a unit counts for little.
constexpr float steepest_folded = 0.005F;

// The same holds on tensor cores, for a few units. They also count the distance term in units of D, which must fit.
constexpr float steepest_tensor = 0.003F;
constexpr float flattest_tensor = 1e-6F;

// Squared differences in a step of any_blocks.cl: those of a 21 x 21 panel with 13 x 13 blocks.
constexpr double step_differences = 1.6e6;

constexpr std::uint32_t max_band_tiles = 4608;

// As in pass.cl.
struct Pass {
    std::uint32_t width;
    std::uint32_t height;
    std::uint32_t tiles_across;
    std::uint32_t first_tile;
    std::uint32_t band_tile;
    std::uint32_t search;
    std::uint32_t block;
    Panel panel;
    Exponents exponents;
};

struct Program {
    const Code* code;
    Shape shape;
    std::size_t tile_carry_bytes;
};

// Tensor cores take as long over part of a panel as over all of it.
bool fills_tensor_panels(const Settings& settings) {
    const std::uint32_t panels = (settings.search + DENOISE_TENSOR_PANEL - 1) / DENOISE_TENSOR_PANEL;
    return (settings.block == 3 || settings.block == 5) && settings.search >= panels * (DENOISE_TENSOR_PANEL - 1);
}

// Only data-centre cards multiply matrices fast enough to gain, and CMakeLists.txt builds for the same two. Grey is as
// fast without.
bool suits_tensor_cores(const Settings& settings, const Format& format, const DeviceInfo& device) {
    const float steepness = -exponents_for(settings, format).per_difference;
    return (device.capability == 80 || device.capability == 90) && format.channels == 3 && format.sample_bytes == 1 &&
           fills_tensor_panels(settings) && steepness >= flattest_tensor && steepness <= steepest_tensor;
}

Program program_for(const Settings& settings, const Format& format, const DeviceInfo& device) {
    const Family& family = format.channels == 1 ? grey : colour;
    const bool quick = device.capability >= DENOISE_QUICK_CAPABILITY;
    const std::uint32_t block = settings.block;
    const std::size_t sums_bytes = std::size_t{DENOISE_THREADS} * (format.channels + 1) * sizeof(float);
    // The multiprocessors of NVIDIA's cards are much alike in speed. What others call a compute unit can be far less.
    const std::uint32_t units = device.compute_units;
    const std::uint32_t band = std::min(32 * units, max_band_tiles);

    if (suits_tensor_cores(settings, format, device)) {
        return {block == 3 ? &denoise_colour_3_tensor : &denoise_colour_5_tensor,
                {DENOISE_TENSOR_TILE, DENOISE_TENSOR_TILE, DENOISE_TENSOR_PANEL, 2 * band, 128 * units},
                sizeof(float) * 4 * DENOISE_TENSOR_TILE * DENOISE_TENSOR_TILE};
    }
    if (format.sample_bytes == 1 && block <= DENOISE_MAX_SMALL_BLOCK) {
        const bool folded = block == 5 && -exponents_for(settings, format).per_difference <= steepest_folded;
        const std::uint32_t columns = DENOISE_COLUMNS;
        const std::uint32_t rows = DENOISE_ROWS(quick, format.channels, block);
        const std::uint32_t panel = DENOISE_PANEL(quick);
        return {folded ? family.folded_5 : family.small.at(block / 2),
                {DENOISE_LANES * columns - (block - 1), DENOISE_THREADS / DENOISE_LANES * rows, panel, band,
                 quick ? 32 * units : units},
                sums_bytes * columns * rows};
    }
    const double differences = (2.0 * DENOISE_ANY_HEIGHT + block) * (DENOISE_ANY_WIDTH + block);
    const auto panel = static_cast<std::uint32_t>(std::sqrt(step_differences / differences));
    return {format.sample_bytes == 1 ? family.any : family.deep,
            {DENOISE_ANY_WIDTH, DENOISE_ANY_HEIGHT, panel, band, quick ? 8 * units : units},
            sums_bytes * DENOISE_ANY_RUN};
}

class GpuCanvas final : public Canvas {
public:
    GpuCanvas(const Settings& settings, const Piece& piece, const Program& program, Gpu& gpu, Buffer carry)
        : gpu_(gpu),
          schedule_(settings, piece, program.shape),
          pass_{.width = piece.format.width,
                .height = piece.rows.count,
                .tiles_across = schedule_.tiles_across(),
                .search = settings.search,
                .block = settings.block,
                .exponents = exponents_for(settings, piece.format)},
          kernel_(gpu.kernel(*program.code, "denoise")),
          pixels_(gpu.allocate(piece.format.bytes())),
          out_(gpu.allocate(piece.result_bytes())),
          carry_(std::move(carry)) {
        const Mirror mirror(settings, piece);
        columns_ = gpu.upload(mirror.columns);
        rows_ = gpu.upload(mirror.rows);
    }

    Outcome<void> put(std::span<const std::byte> pixels) override { return gpu_.send(pixels_, pixels); }
    Outcome<void> get(std::span<std::byte> pixels) override { return gpu_.fetch(out_, pixels); }

    void queue(std::uint64_t first, std::uint64_t count) override {
        while (count > 0) {
            const TileRun run = schedule_.run(first, count);
            pass_.first_tile = run.first_tile;
            pass_.band_tile = run.band_tile;
            pass_.panel = run.panel;
            gpu_.launch(kernel_, {run.tiles}, pixels_, columns_, rows_, carry_, out_, pass_);
            first += run.tiles;
            count -= run.tiles;
        }
    }

private:
    Gpu& gpu_;
    Schedule schedule_;
    Pass pass_;
    Kernel kernel_;
    Buffer pixels_;
    Buffer out_;
    Buffer carry_;
    Buffer columns_;
    Buffer rows_;
};

class GpuEngine final : public Engine {
public:
    GpuEngine(const Settings& settings, Gpu& gpu) : settings_(settings), gpu_(gpu) {}

    Schedule schedule(const Piece& piece) const override {
        return {settings_, piece, program_for(settings_, piece.format, gpu_.info()).shape};
    }

    Outcome<std::unique_ptr<Canvas>> make_canvas(const Piece& piece) override {
        const Program program = program_for(settings_, piece.format, gpu_.info());
        const std::size_t carry_bytes = schedule(piece).carried_tiles() * program.tile_carry_bytes;
        if (!carry_.memory || carry_bytes > carry_bytes_) {
            carry_ = {};
            carry_ = gpu_.allocate(carry_bytes);
            carry_bytes_ = carry_bytes;
        }
        std::unique_ptr<Canvas> canvas = std::make_unique<GpuCanvas>(settings_, piece, program, gpu_, carry_);
        return gpu_.finish().map([&] { return std::move(canvas); });
    }

    Outcome<void> finish() override { return gpu_.finish(); }

private:
    Settings settings_;
    Gpu& gpu_;
    Buffer carry_;  // shared, as canvases take turns
    std::size_t carry_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Engine> make_gpu_engine(const Settings& settings, Gpu& gpu) {
    return std::make_unique<GpuEngine>(settings, gpu);
}

Settings with_small_window(Settings settings) {
    constexpr std::uint32_t enough = 11;  // for a full run of offsets and a remainder
    settings.search = std::min(settings.search, fills_tensor_panels(settings) ? DENOISE_TENSOR_PANEL : enough);
    return settings;
}

std::size_t gpu_carry_bytes(const Settings& settings, const Piece& piece) {
    std::size_t most = 0;
    for (const unsigned capability : {0, DENOISE_QUICK_CAPABILITY, 90}) {
        const Program program =
            program_for(settings, piece.format, {.capability = capability, .compute_units = max_band_tiles});
        most = std::max(most, Schedule(settings, piece, program.shape).carried_tiles() * program.tile_carry_bytes);
    }
    return most;
}

}  // namespace holdfast::kernels::denoise
