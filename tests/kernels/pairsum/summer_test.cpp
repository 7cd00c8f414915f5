#include "kernels/pairsum/summer.h"

#include <gmock/gmock.h>

#include <set>

#include "tests/kernels/backends.h"
#include "tests/kernels/pairsum/reference.h"

namespace holdfast::kernels::pairsum {
namespace {

using test::random_points;
constexpr std::array both{Interaction::distance, Interaction::wave};

class PairSums : public test::OnBackend {
protected:
    // Each slice gets a new Summer, as after a restart.
    std::vector<Total> sum(const Problem& problem, std::uint64_t slice, unsigned threads = 2) {
        Workers workers(threads);
        std::vector<Total> totals(problem.total_count());
        const std::uint64_t tiles = tile_count(problem.points.size());
        for (std::uint64_t first = 0; first < tiles; first += slice) {
            const auto summer = gpu ? make_gpu_summer(problem, *gpu) : make_cpu_summer(problem, workers);
            const auto summed = summer->set_totals(totals)
                                    .and_then([&] { return summer->add_tiles(first, std::min(slice, tiles - first)); })
                                    .and_then([&] { return summer->totals(); });
            if (!summed) throw std::runtime_error(summed.error().message);
            totals = *summed;
        }
        return totals;
    }

    double error(const std::vector<Point>& points, Interaction interaction, double k,
                 Precision precision = Precision::automatic) {
        const Problem problem = prepare(points, interaction, k, precision).value();
        return test::worst_error(points, interaction, k, test::results_of(problem, sum(problem, 1 << 30)));
    }
};

TEST_P(PairSums, AreRightForAnyNumberOfPoints) {
    for (const Interaction interaction : both) {
        for (const std::size_t count : {0, 1, 2, 31, 512, 513, 1025, 2000, 5001}) {
            EXPECT_LE(error(random_points(count, interaction), interaction, 10), 2e-6) << count;
        }
    }
}

TEST_P(PairSums, TakeAnySignOfKAndOfTheWeights) {
    for (const Interaction interaction : both) {
        auto points = random_points(700, interaction);
        for (Point& point : points) point.weight = {point.weight[0] - 0.5, -point.weight[1]};
        for (const double k : {-3.0, 0.0, 1e-9}) EXPECT_LE(error(points, interaction, k), 2e-6) << k;
    }
}

TEST_P(PairSums, DoNotDriftWhenAllTermsAreAlike) {
    std::vector<Point> points(4500, Point{{0.3, 0.3, 0.3}, {0.1, 0}});
    for (const Interaction interaction : both) EXPECT_LE(error(points, interaction, 2), 2e-6);
    for (std::size_t i = 0; i < points.size(); i += 5) points[i].place[1] = 0.9;
    for (const Interaction interaction : both) EXPECT_LE(error(points, interaction, 2), 2e-6);
}

TEST_P(PairSums, KeepTheirAccuracyFarFromTheOrigin) {
    for (const Interaction interaction : both) {
        auto points = random_points(600, interaction);
        for (Point& point : points) point.place = {point.place[0] + 1e8, point.place[1] - 3e5, point.place[2]};
        EXPECT_LE(error(points, interaction, 10, Precision::single), 2e-6);
    }
}

TEST_P(PairSums, ResolveATightClusterAmongDistantLightPoints) {
    auto points = random_points(900, Interaction::distance);
    for (std::size_t i = 0; i < points.size(); ++i) {
        if (i % 3 == 0) points[i].place[0] += 1e7;
        if (i % 3 != 0) points[i].weight[0] *= 1e-12;
    }
    EXPECT_LE(error(points, Interaction::distance, 1), 2e-6);
}

TEST_P(PairSums, TakeUnitsBeyondTheRangeOfFloat) {
    for (const double unit : {1e-60, 1e60}) {
        auto points = random_points(100, Interaction::distance);
        for (Point& p : points)
            p = {{p.place[0] * unit, p.place[1] * unit, p.place[2] * unit}, {p.weight[0] / unit, 0}};
        EXPECT_LE(error(points, Interaction::distance, 1), 2e-6) << unit;
    }
}

TEST_P(PairSums, KeepThePhaseOverManyWavelengths) {
    for (const double apart : {1e2, 6e5, 1e8}) {
        auto points = random_points(6, Interaction::wave);
        points.push_back(points[1]);
        points[0].place = {apart * 0.7, apart * -0.6, apart * 0.3};
        points[2].place = {apart * -0.7, apart * 0.6, apart * 0.1};
        EXPECT_LE(error(points, Interaction::wave, 10), 1e-5) << apart;
    }
}

TEST_P(PairSums, GiveTheSameBitsHoweverTheyAreSliced) {
    for (const Interaction interaction : both) {
        for (const std::size_t count : {2500, 3000}) {  // an odd and an even number of blocks
            const Problem problem =
                prepare(random_points(count, interaction), interaction, 5, Precision::single).value();
            const auto whole = sum(problem, 1000);
            EXPECT_TRUE(sum(problem, 1, 1) == whole);
            EXPECT_TRUE(sum(problem, 8, 3) == whole);
        }
    }
}

INSTANTIATE_TEST_SUITE_P(, PairSums, testing::Values("cpu", "opencl", "cuda"), PairSums::name);

TEST(Tiles, HoldEachPairOfBlocksOnce) {
    for (std::size_t blocks = 1; blocks < 10; ++blocks) {
        std::set<std::pair<std::size_t, std::size_t>> seen;
        for (std::uint64_t number = 0; number < tile_count(blocks * block_points); ++number) {
            const Tile tile = tile_at(number, blocks);
            EXPECT_TRUE(seen.insert(std::minmax(tile.row_block, tile.column_block)).second);
        }
        EXPECT_EQ(seen.size(), blocks * (blocks + 1) / 2);
    }
}

TEST(Problem, SpendsPrecisionOnlyWhereThePhaseNeedsIt) {
    const auto points = random_points(5000, Interaction::wave);
    EXPECT_EQ(prepare(points, Interaction::wave, 10)->form, Form::wave);
    EXPECT_EQ(prepare(points, Interaction::wave, 1000)->form, Form::wave_paired);
    EXPECT_EQ(prepare(points, Interaction::wave, 1000, Precision::single)->form, Form::wave);
    EXPECT_EQ(prepare(points, Interaction::wave, 1e8)->form, Form::wave_double);
    EXPECT_THAT(prepare(points, Interaction::wave, 1e12).error(), testing::HasSubstr("wavelengths"));
}

TEST(Problem, RefusesDistancesThatOverflow) {
    EXPECT_FALSE(prepare({{{1.5e308, 0, 0}, {1, 0}}, {{-1.5e308, 0, 0}, {1, 0}}}, Interaction::distance, 1));
}

}  // namespace
}  // namespace holdfast::kernels::pairsum
