#include "api/runtime/checkpoints.h"

#include <gmock/gmock.h>

#include "api/runtime/record.h"
#include "tests/support/places.h"

namespace holdfast::runtime {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Record, NoticesEveryFlippedByteAndEveryCut) {
    const std::string sealed = seal({"job", 7, std::string("st\0ate", 6)});
    EXPECT_EQ(unseal(sealed)->payload, std::string("st\0ate", 6));
    EXPECT_EQ(unseal(sealed)->sequence, 7);
    for (std::size_t i = 0; i < sealed.size(); ++i) {
        std::string flipped = sealed;
        flipped[i] ^= 0x40;
        EXPECT_FALSE(unseal(flipped)) << i;
        EXPECT_EQ(unseal(sealed.substr(0, i)).error().message, "is cut off") << i;
    }
    EXPECT_FALSE(unseal(sealed + "x"));
}

class CheckpointFiles : public testing::Test {
protected:
    void save(std::initializer_list<const char*> states) {
        Checkpoints checkpoints(directory / "c", "job");
        ASSERT_TRUE(checkpoints.load());
        for (const char* state : states) ASSERT_TRUE(checkpoints.save(state));
    }

    Result<LoadedCheckpoint> load(const char* identity = "job") {
        return Checkpoints(directory / "c", identity).load();
    }

    test::TempDir directory;
};

TEST_F(CheckpointFiles, GiveTheNewestState) {
    EXPECT_EQ(load()->state, "");
    save({"1", "2", "3"});
    EXPECT_EQ(load()->state, "3");
    save({"4"});
    EXPECT_EQ(load()->state, "4");
    EXPECT_THAT(load()->complaints, ElementsAre());
}

TEST_F(CheckpointFiles, FallBackAndThenKeepTheSoundGeneration) {
    save({"1", "2", "3"});
    test::spit(directory / "c.a", "garbage");
    EXPECT_EQ(load()->state, "2");
    EXPECT_THAT(load()->complaints, ElementsAre(HasSubstr("c.a is damaged")));

    save({"3 again"});
    EXPECT_EQ(load()->state, "3 again");
    test::spit(directory / "c.a", "");
    EXPECT_EQ(load()->state, "2");
}

TEST_F(CheckpointFiles, OfAnotherJobAreRefusedAndKept) {
    save({"1"});
    EXPECT_THAT(load("other").error().message, HasSubstr("belongs to another job (job)"));
    EXPECT_EQ(load()->state, "1");
}

}  // namespace
}  // namespace holdfast::runtime
