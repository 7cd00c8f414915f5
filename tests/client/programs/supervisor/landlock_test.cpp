// Each older version of Landlock, asked of this kernel: the broker must do what it leaves open.
#include "client/adapters/supervision/linux/landlock.h"

#include <gmock/gmock.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "client/adapters/supervision/linux/kernel_support.h"
#include "client/adapters/supervision/linux/real_path.h"
#include "tests/support/child.h"
#include "tests/support/places.h"

namespace holdfast::test {
namespace {

TEST(Landlock, EachVersionLeavesOpenOnlyWhatTheBrokerTakesOver) {
    EXPECT_THAT(sandbox_gaps(1), testing::ElementsAre(testing::HasSubstr("without a sandbox")));
    EXPECT_EQ(sandbox_gaps(least_landlock_abi).empty(), may_read_descendants());
    const Child outsider({{"/bin/sleep", "1000"}});
    for (int abi = least_landlock_abi; abi <= landlock_abi(); ++abi) {
        const TempDir inside;
        const TempDir outside;
        spit(inside / "a/file", "");
        spit(outside / "file", "text");
        std::thread([&] {
            const Ruleset rules = Ruleset::create(abi).value();
            ASSERT_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
            ASSERT_TRUE(rules.grant(canonical(inside.path()), Right::all) && rules.enforce());
            EXPECT_FALSE(read_file(outside / "file")) << abi;
            EXPECT_EQ(rename((inside / "a/file").c_str(), (inside / "file").c_str()), 0) << abi;
            EXPECT_EQ(::truncate((outside / "file").c_str(), 0) == 0, abi < 3) << abi;
            EXPECT_EQ(kill(outsider.pid(), 0) == 0, abi < 6) << abi;
        }).join();
    }
}

TEST(RealPath, IsNotOpenedOnceALinkHasTakenThePlaceOfAnyPart) {
    const TempDir place;
    spit(place / "a/b/file", "");
    const Path real = real_path(place / "a/../a/b/file", {}).value();
    EXPECT_EQ(real, canonical(place / "a/b/file"));
    for (const Path& part : {real, real.parent_path()}) {
        EXPECT_TRUE(open_real_path(real));
        std::filesystem::rename(part, place / "moved");
        create_symlink(place / "moved", part);
        EXPECT_FALSE(open_real_path(real)) << part;
        remove(part);
        std::filesystem::rename(place / "moved", part);
    }
    create_symlink("loop", place / "loop");
    EXPECT_EQ(real_path(place / "loop", {}), std::nullopt);
}

}  // namespace
}  // namespace holdfast::test
