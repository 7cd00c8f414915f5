#include "api/runtime/slicer.h"

#include <gtest/gtest.h>

namespace holdfast::runtime {
namespace {

// Gives the time of the last of several slices on a simulated device, none of which may pass the target.
Seconds settle(Slicer& slicer, Seconds step, Seconds launch = Seconds(1e-4)) {
    Seconds took{};
    for (int slice = 0; slice < 12; ++slice) {
        took = launch + step * static_cast<double>(slicer.next());
        EXPECT_LE(took, Slicer::target * 1.001);
        slicer.record(slicer.next(), took);
    }
    return took;
}

TEST(Slicer, ReachesTheTargetFromBelowOnAnyDevice) {
    for (const double step : {1e-9, 1e-6, 1e-3}) {
        Slicer slicer(4);
        EXPECT_GT(settle(slicer, Seconds(step)), Slicer::target * 0.75) << step;
        EXPECT_EQ(slicer.next() % 4, 0);
    }
}

TEST(Slicer, ShrinksAtOnceWhenTheDeviceSlows) {
    Slicer slicer(64);
    settle(slicer, Seconds(1e-6));
    slicer.record(slicer.next(), Seconds(1e-3) * static_cast<double>(slicer.next()));
    EXPECT_NEAR(static_cast<double>(slicer.next()), 20, 1);
}

TEST(Slicer, NeitherStallsNorLeaps) {
    Slicer slicer(1);
    slicer.record(1, Seconds(60));
    EXPECT_EQ(slicer.next(), 1);
    slicer.record(1, Seconds(0));
    EXPECT_EQ(slicer.next(), 16);
}

}  // namespace
}  // namespace holdfast::runtime
