#include "api/channel/job_plan.h"

#include <gmock/gmock.h>

namespace holdfast {
namespace {

using testing::HasSubstr;

PlannedUnit unit() {
    return {"part_1", "a <b> & \"c\"", 1e15, 2e8, 3e6, 4e7, {{"points.npy", "in"}}, {{"out", 500}}};
}

TEST(JobPlan, SurvivesBeingWritten) {
    const std::string text = write_job_plan({{unit()}});
    const JobPlan plan = read_job_plan(text).value();
    EXPECT_EQ(plan.units.at(0).command_line, unit().command_line);
    EXPECT_EQ(plan.units.at(0).inputs.at(0).open_name, "in");
    EXPECT_EQ(plan.units.at(0).outputs.at(0).max_bytes, 500);
    EXPECT_EQ(write_job_plan(plan), text);
}

TEST(JobPlan, ACutOffPlanIsRefused) {
    PlannedUnit second = unit();
    second.name = "part_2";
    const std::string text = write_job_plan({{unit(), second}});
    for (std::size_t size = 0; size + 1 < text.size(); ++size)
        EXPECT_FALSE(read_job_plan(text.substr(0, size))) << size;
}

TEST(JobPlan, NamesStayInsideTheJobsDirectory) {
    const auto complaint = [](const JobPlan& plan) { return read_job_plan(write_job_plan(plan)).error().message; };
    PlannedUnit bad = unit();
    bad.inputs[0].file = "../secret";
    EXPECT_THAT(complaint({{bad}}), HasSubstr("line 10: <file> must be a file name"));
    bad = unit();
    bad.name = "..";
    EXPECT_THAT(complaint({{bad}}), HasSubstr("<name> must be letters"));
    EXPECT_THAT(complaint({{unit(), unit()}}), HasSubstr("is used by another unit"));
}

}  // namespace
}  // namespace holdfast
