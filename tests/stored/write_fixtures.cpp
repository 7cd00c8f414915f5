// Writes the two databases' fixtures, in today's formats, into the working directory. See tests/data/stored/README.md.
#include <gtest/gtest.h>

#include <csignal>

#include "client/adapters/store/sqlite.h"
#include "client/adapters/store/store.h"
#include "tests/client/programs/local_project/toy_site.h"
#include "tests/stored/samples.h"

namespace holdfast::test {
namespace {

TEST(Write, ClientDatabase) {
    const State state = sample_state(std::numeric_limits<int>::max());
    ASSERT_TRUE(open_store(".").value()->commit(state, sample_changes(state), Survives::a_power_cut, sample_time));
}

// One job is done. Of the other's three units one is done, one has failed once, and one is half uploaded.
TEST(Write, LocalProject) {
    ToySite site;
    site.submit({"first", "first.txt"}, 1);
    site.complete(site.contact().tasks.at(0), "result");
    site.contact();
    site.await(1, "done");
    site.submit({"second", "second.txt"}, 3);
    const SchedulerReply reply = site.contact();
    site.complete(reply.tasks.at(0), "one ");
    site.report(reply.tasks.at(1), {.state = ReportState::compute_error, .exit_status = 1, .stderr_text = "a slip"});
    const OfferedTask next = site.contact().tasks.at(0);
    site.upload(site.output_of(next, "tw"), "tw");
    site.process->signal(SIGTERM);
    site.process->wait();
    ASSERT_TRUE(sql::Database::open(site.directory / "project.db")
                    .value()
                    .execute("UPDATE jobs SET directory = CAST('/jobs' AS BLOB); VACUUM"));
    std::filesystem::remove(site.directory / "project.sock");
    std::filesystem::copy(site.directory, "project", std::filesystem::copy_options::recursive);
}

}  // namespace
}  // namespace holdfast::test
