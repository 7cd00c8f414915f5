// The lines that GIMPS users have.
#include "app/lucas/worktodo.h"

#include <gmock/gmock.h>

namespace holdfast::lucas {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(Worktodo, TakesEachKindOfLine) {
    const Worktodo worktodo = read_worktodo(
        "\xef\xbb\xbf[Worker #1]\r\n"
        "Test=0123456789ABCDEF0123456789ABCDEF,65911957,75,1\r\n"
        "; a comment\n\n"
        "DoubleCheck=N/A,38635771,72,1\n"
        "doublecheck = 9689, 60, 1\n"
        "PRP=12345678901234567890123456789012,1,2,136279841,-1,77,0,3,1\n"
        "PRPDC=1,2,1257787,-1\n"
        "Factor=N/A,1277,70,71\n"
        "PRP=127",
        {});
    std::vector<std::string> jobs;
    jobs.reserve(worktodo.jobs.size());
    for (const Job& job : worktodo.jobs) jobs.push_back(file_stem(job.task) + " " + job.assignment);
    EXPECT_THAT(jobs, ElementsAre("M65911957.ll 0123456789ABCDEF0123456789ABCDEF", "M38635771.ll ", "M9689.ll ",
                                  "M136279841.prp 12345678901234567890123456789012", "M1257787.prp ", "M127.prp "));
    EXPECT_THAT(worktodo.notes, ElementsAre("line 9: Factor is work for another program"));
    EXPECT_THAT(worktodo.errors, IsEmpty());
}

TEST(Worktodo, LosesNoLineThatEndsInALoneCarriageReturn) {
    const Worktodo worktodo = read_worktodo("Test=521,64,1\rTest=607\r\nFactor=1277\r", {});
    EXPECT_EQ(worktodo.jobs.size(), 2U);
    EXPECT_THAT(worktodo.notes, ElementsAre("line 3: Factor is work for another program"));
}

TEST(Worktodo, NamesWhatIsWrongWithALine) {
    for (const auto& [line, message] : std::vector<std::pair<std::string, const char*>>{
             {"Test=9691,60,1", "9691 is composite (11 x 881)"},
             {"Test=", "must be a prime number in digits"},
             {"Test=ABC,9689", "\"ABC\" is not"},
             {"Test=99999999999999999999", "too large"},
             {"PRP=1,2,9689", "needs k,b,n,c"},
             {"PRP=3,2,9689,1", "only Mersenne numbers"},
             {"PRP=1,2,11,-1,70,0,3,5,\"23,89\"", "known factors"},
             {"PRP=1,2,9689,-1,70,0,5,1", "only base 3"},
             {"PRP=1,2,9689,-1,70,0,3,4", "not of type 4"},
             {"9689", "does not begin with Test="},
         }) {
        const Worktodo worktodo = read_worktodo("Test=127\n" + line, {});
        EXPECT_EQ(worktodo.jobs.size(), 1U) << line;
        EXPECT_THAT(worktodo.errors, ElementsAre(testing::AllOf(testing::StartsWith("line 2: "), HasSubstr(message))));
    }
}

}  // namespace
}  // namespace holdfast::lucas
