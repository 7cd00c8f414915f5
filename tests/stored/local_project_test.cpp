// The local project's directory, as each release left it.
#include <gmock/gmock.h>

#include "client/adapters/local_jobs/job_list.h"
#include "client/adapters/local_jobs/store.h"
#include "client/formats/protocol/crypto.h"
#include "tests/client/programs/local_project/toy_site.h"
#include "tests/stored/samples.h"

namespace holdfast::test {
namespace {

using Access = local::Database::Access;
using testing::HasSubstr;

constexpr int first_project_format = 2;
constexpr int newest_project_format = 2;

// The real local project, stopped, with the fixture in place of its own directory.
class StoredProject : public testing::TestWithParam<int>, public ToySite {
protected:
    StoredProject() {
        kill();
        std::filesystem::remove_all(directory);
        std::filesystem::copy(data_file(fmt::format("stored/project-{}", GetParam())), directory,
                              std::filesystem::copy_options::recursive);
    }

    void change(const std::string& statements) const {
        ASSERT_TRUE(sql::Database::open(directory / "project.db").value().execute(statements));
    }
};

std::string dump(local::Store& store, const local::Job& job) {
    std::string text = fmt::format("{} v{} in {}: {} {}, {} parts [{}{}{}] {} {}/{} \"{}\" {:.0f} {:.0f}\n", job.name(),
                                   job.version, job.directory, job.arguments.at(0), job.arguments.at(1), job.parts,
                                   job.backend, job.resource, job.device, name_of(job.state), job.units_done, job.units,
                                   job.message, unix_seconds(job.submitted), unix_seconds(job.finished));
    for (const std::string& path : job.inputs) text += fmt::format("reads {}\n", path);
    for (const std::string& path : job.outputs) text += fmt::format("writes {}\n", path);
    const JobPlan plan = read_job_plan(store.plan(job.id)).value_or(JobPlan());
    for (const PlannedUnit& unit : plan.units) text += fmt::format("unit {} {}\n", unit.name, unit.command_line);
    for (const local::Input& input : store.inputs(job.id))
        text += fmt::format("input {} {} {}\n", input.file, input.bytes, input.md5);
    for (const local::Task& task : store.tasks(job.id)) {
        text += fmt::format("task {} unit {} host {} {} {} {:g} {:.0f} state {} \"{}\"\n", task.name, task.unit,
                            task.host, task.resource, task.backend, task.speed, unix_seconds(task.overdue),
                            static_cast<int>(task.state), task.error);
    }
    return text;
}

TEST_P(StoredProject, ShowsItsJobsBeforeItHasBeenUpgraded) {
    const auto before = local::read_jobs(directory).value();
    ASSERT_FALSE(before.empty());
    ASSERT_TRUE(local::Store::open(directory, Access::write));
    EXPECT_EQ(http::Json(before).dump(), http::Json(local::read_jobs(directory).value()).dump());
}

TEST_P(StoredProject, OpensWithAllThatItHeld) {
    local::Store store = local::Store::open(directory, Access::write).value();
    std::string text;
    ASSERT_TRUE(store.transaction([&] {
        const local::Identity identity = store.identity();
        const local::Build build = store.build("toy", 0).value();
        EXPECT_TRUE(check_signature(build.md5, build.signature, identity.public_key));
        EXPECT_EQ(sign(build.md5, identity.private_key).value(), build.signature);
        EXPECT_EQ(md5_hex(slurp(store.applications_directory() / build.file_name())), build.md5);
        text =
            fmt::format("port {} key {} secret {} host {} build {} {}\n", identity.port, identity.account_key,
                        identity.transfer_secret, store.host(0, std::string(32, 'a')), build.file_name(), build.bytes);
        for (const local::Job& each : store.jobs()) text += dump(store, each);
        return Status();
    }));
    EXPECT_EQ(text, slurp(data_file(fmt::format("stored/project-{}.txt", GetParam()))));

    auto database = sql::Database::open(directory / "project.db").value();
    auto format = database.prepare("PRAGMA user_version").value();
    ASSERT_TRUE(format.next_row());
    EXPECT_EQ(format.integer(0), newest_project_format)
        << "A new format needs a fixture: see tests/data/stored/README.md";
}

TEST_P(StoredProject, FinishesItsJobWithoutRepeatingAUnit) {
    change(fmt::format("UPDATE identity SET port = 0; UPDATE jobs SET directory = CAST('{}' AS BLOB)",
                       temp.path().native()));
    start();
    const SchedulerReply reply = contact();
    ASSERT_EQ(reply.tasks.size(), 2U);
    EXPECT_EQ(get(file(reply.tasks[0].spec.inputs.at(0).file_name).download_urls.at(0)).body, "second");
    for (const OfferedTask& task : reply.tasks) complete(task, task.spec.command_line + " ");
    contact();
    await(2, "done");
    EXPECT_EQ(slurp(temp / "second.txt"), "one --part 2 --part 3 ");
}

TEST_P(StoredProject, IsRefusedUntouchedOnceALaterReleaseHasHadIt) {
    for (const char* journal : {"WAL", "DELETE"}) {
        change(fmt::format("PRAGMA journal_mode = {}; PRAGMA user_version = {}", journal, newest_project_format + 1));
        const std::string before = slurp(directory / "project.db");
        ASSERT_FALSE(local::Store::open(directory, Access::write));  // or the program would run for good
        const Ended ended = run({{program("holdfast-project"), "--dir", directory}});
        EXPECT_EQ(ended.status, 1);
        EXPECT_THAT(ended.err, HasSubstr("written by a later Holdfast"));
        EXPECT_TRUE(slurp(directory / "project.db") == before) << journal;
        EXPECT_EQ(slurp(directory / "jobs/2/work/word"), "second");
    }
}

TEST_P(StoredProject, EndsUpWithTheTablesOfANewOne) {
    const TempDir fresh;
    ASSERT_TRUE(local::Store::open(fresh.path(), Access::write));
    ASSERT_TRUE(local::Store::open(directory, Access::write));
    EXPECT_THAT(table_definitions(directory / "project.db"), testing::SizeIs(10));
    EXPECT_EQ(table_definitions(directory / "project.db"), table_definitions(fresh / "project.db"));
}

TEST_P(StoredProject, IsRefusedUntouchedInAFormatThatWasNeverReleased) {
    change("PRAGMA journal_mode = DELETE; PRAGMA user_version = 1");
    const std::string before = slurp(directory / "project.db");
    EXPECT_THAT(local::Store::open(directory, Access::write).error().message, HasSubstr("before the first release"));
    EXPECT_THAT(local::read_jobs(directory).error().message, HasSubstr("before the first release"));
    EXPECT_TRUE(slurp(directory / "project.db") == before);
}

INSTANTIATE_TEST_SUITE_P(Format, StoredProject, testing::Range(first_project_format, newest_project_format + 1),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace holdfast::test
