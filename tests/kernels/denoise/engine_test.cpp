// Non-local means on every back end, against the definition in float64.
#include "kernels/denoise/engine.h"

#include <fmt/core.h>

#include <set>

#include "tests/kernels/backends.h"
#include "tests/kernels/denoise/reference.h"

namespace holdfast::kernels::denoise {
namespace {

using Pixels = std::vector<std::byte>;

class Denoising : public test::OnBackend {
protected:
    Pixels denoise(const Settings& settings, const Piece& piece, const Pixels& pixels,
                   std::uint64_t slice = 1'000'000'000) {
        const auto engine = gpu ? make_gpu_engine(settings, *gpu) : make_cpu_engine(settings, workers);
        const auto canvas = engine->make_canvas(piece);
        if (!canvas) throw std::runtime_error(canvas.error().message);
        EXPECT_TRUE((*canvas)->put(pixels));
        const std::uint64_t steps = engine->schedule(piece).steps();
        for (std::uint64_t done = 0; done < steps; done += slice) (*canvas)->queue(done, std::min(slice, steps - done));
        Pixels result(piece.result_bytes());
        EXPECT_TRUE(engine->finish().and_then([&] { return (*canvas)->get(result); }));
        return result;
    }

    void expect_right(const Settings& settings, const Format& format, double noise) {
        expect_right(settings, format, test::noisy_picture(format, noise));
    }

    void expect_right(const Settings& settings, const Format& format, const Pixels& pixels) {
        const Pixels result = denoise(settings, {format, {0, format.height}}, pixels);
        const std::size_t affordable =
            4'000'000 / (settings.search * settings.search * settings.block * settings.block);
        EXPECT_LE(test::worst_gap(settings, format, pixels, result, affordable + 1),
                  format.sample_bytes == 1 ? 0.51 : 0.8)
            << fmt::format("{} x {} x {} of {} bytes, h {}, search {}, block {}", format.width, format.height,
                           format.channels, format.sample_bytes, settings.h, settings.search, settings.block);
    }

    // Each block width is a program of its own, and OpenCL on a CPU takes seconds to build one.
    bool builds_slowly() const { return gpu && !gpu->info().is_gpu; }

    Workers workers{3};
};

TEST_P(Denoising, MatchesTheDefinitionInTheStandardCase) {
    expect_right({}, {201, 67}, 10);
    if (!builds_slowly()) expect_right({10, 21, 3}, {201, 67}, 10);
}

TEST_P(Denoising, TakesEveryBlockWidth) {
    for (const std::uint32_t block : {1, 3, 5, 7, 9, 11, 13, 15, 41}) {
        for (const std::uint32_t channels : {1, 3}) {
            if (builds_slowly() && block < 13 && block != (channels == 1 ? 3 : 11)) continue;
            expect_right({14, 11, block}, {131, 37, channels}, 12);
        }
    }
    expect_right({90, 3, max_block}, {120, 9}, 40);
}

TEST_P(Denoising, TakesEverySearchWidth) {
    for (const std::uint32_t search : {1, 3, 7, 13, 27, 29, 41, 57}) expect_right({10, search, 5}, {97, 35}, 10);
    expect_right({10, 45, 13}, {40, 31}, 10);
}

TEST_P(Denoising, TakesPicturesSmallerThanTheWindows) {
    for (const Format format : {Format{1, 1}, Format{2, 3}, Format{1, 70}, Format{300, 1}, Format{12, 13}}) {
        expect_right({25}, format, 20);
        expect_right({25, 7, 15}, format, 20);
    }
}

TEST_P(Denoising, TakesSixteenBits) {
    expect_right({8, 11, 5}, {117, 21, 3, 2}, 8);
    expect_right({150, 25, 19}, {30, 20, 1, 2}, 150);
}

TEST_P(Denoising, TakesAnyStrength) {
    for (const double h : {1e-200, 0.3, 1.0, 2.0, 2.6, 70.0, 138.0, 1e200})
        expect_right({h}, {40, 20}, std::min(h + 0.4, 200.0));
}

TEST_P(Denoising, SumsTheLargestDifferencesWithoutOverflow) {
    for (const Format format : {Format{40, 20, 3, 1}, Format{40, 20, 3, 2}}) {
        Pixels stripes(format.bytes());
        for (std::size_t i = 0; i < stripes.size(); ++i) stripes[i] = std::byte(i / format.row_bytes() % 2 * 255);
        for (const std::uint32_t block : {5U, 11U, max_block}) expect_right({200, 3, block}, format, stripes);
    }
}

TEST_P(Denoising, GivesTheSameBitsInAnySlicesAndPieces) {
    const Format format{150, 70};
    const Pixels pixels = test::noisy_picture(format, 10);
    for (const Settings settings : {Settings{}, Settings{10, 31, 5}, Settings{10, 7, 13}}) {
        const Pixels whole = denoise(settings, {format, {0, 70}}, pixels);
        EXPECT_TRUE(whole != pixels);
        EXPECT_TRUE(denoise(settings, {format, {0, 70}}, pixels, 5) == whole);
        const Pixels rest(whole.begin() + static_cast<std::ptrdiff_t>(format.row_bytes() * 5 * row_step), whole.end());
        EXPECT_TRUE(denoise(settings, {format, {5 * row_step, 70 - 5 * row_step}}, pixels, 1) == rest);
    }
}

TEST_P(Denoising, CarriesSumsThroughSeveralBands) {
    for (const Settings settings : {Settings{10, 29, 5}, Settings{10, 41, 5}}) {
        if (builds_slowly() && settings.search > 29) continue;
        const auto engine = gpu ? make_gpu_engine(settings, *gpu) : make_cpu_engine(settings, workers);
        const Shape shape = engine->schedule({{1, 1}, {0, 1}}).shape();
        expect_right(settings, {20, (shape.band_tiles + 2) * shape.tile_height}, 10);
    }
}

INSTANTIATE_TEST_SUITE_P(, Denoising, testing::Values("cpu", "opencl", "cuda"), test::OnBackend::name);

TEST(DenoisingSchedule, MeetsEachOffsetOfEachTileOnceAndReportsOnlyFinishedRows) {
    const Schedule schedule({10, 11, 3}, {{25, 99}, {5, 42}}, {10, 4, 4, 7});
    std::vector<std::set<std::uint32_t>> offsets(33);
    std::set<std::uint32_t> reported;
    for (std::uint64_t step = 0; step < schedule.steps();) {
        const TileRun run = schedule.run(step, 1 + step % 5);
        ASSERT_LE(run.first_tile + run.tiles - run.band_tile, schedule.carried_tiles());
        const Panel& panel = run.panel;
        for (std::uint32_t tile = run.first_tile; tile < run.first_tile + run.tiles; ++tile) {
            for (std::uint32_t i = 0; i < panel.across * panel.down; ++i) {
                ASSERT_TRUE(offsets.at(tile)
                                .insert((panel.top + i / panel.across) * 11 + panel.left + i % panel.across)
                                .second);
            }
        }
        step += run.tiles;
        const std::uint32_t rows = schedule.rows_done(step);
        reported.insert(rows);
        for (std::uint32_t tile = 0; tile < (rows + 3) / 4 * 3; ++tile) ASSERT_EQ(offsets.at(tile).size(), 121U);
    }
    EXPECT_EQ(*reported.rbegin(), 42U);
    EXPECT_GT(reported.size(), 5U);
}

}  // namespace
}  // namespace holdfast::kernels::denoise
