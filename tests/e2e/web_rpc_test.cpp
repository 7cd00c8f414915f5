// The stock flags with which holdfastd does one thing and exits, in a directory that the stock client left.
#include <gmock/gmock.h>

#include "tests/e2e/test_client.h"

namespace holdfast::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Errand : public testing::Test {
protected:
    // The network is off, since the directory's project is not ours to call.
    Errand() {
        std::filesystem::copy(data_file("stock_directory"), data, std::filesystem::copy_options::recursive);
        std::string text = state();
        spit(data / "client_state.xml",
             text.replace(text.find("<user_network_request>2"), 23, "<user_network_request>3"));
    }

    Ended errand(const std::vector<std::string>& flags) const { return run(client.daemon_command(flags)); }
    std::string state() const { return slurp(data / "client_state.xml"); }

    TestClient client;
    Path data = client.directory();
    Path home = data / "projects/127.0.0.1_8000_test";
    std::string url = "http://127.0.0.1:8000/test/";
};

TEST_F(Errand, ShowsTheProjectsAndLeavesTheirWork) {
    const Ended ended = errand({"--show_projects"});
    EXPECT_EQ(ended.status, 0) << ended.err;
    EXPECT_THAT(ended.out, HasSubstr("URL: " + url + " name: Test@home\n"));
    EXPECT_THAT(state(), AllOf(HasSubstr("<rpc_seqno>45<"), HasSubstr("<result_name>queue_b_0<")));
    EXPECT_TRUE(exists(data / "slots/2/checkpoint"));
}

TEST_F(Errand, ResetsAProject) {
    EXPECT_EQ(errand({"--reset_project", url}).status, 0);
    EXPECT_THAT(state(), AllOf(HasSubstr("<hostid>1<"), Not(HasSubstr("<result>")), Not(HasSubstr("<file>"))));
    EXPECT_TRUE(is_empty(home));
    EXPECT_FALSE(exists(data / "slots/2/checkpoint"));
}

TEST_F(Errand, DetachesFromAProject) {
    EXPECT_EQ(errand({"--detach_project", "127.0.0.1:8000/test"}).status, 0);
    EXPECT_THAT(state(), Not(HasSubstr("<project>")));
    EXPECT_FALSE(exists(home) || exists(data / "account_127.0.0.1_8000_test.xml") ||
                 exists(data / "slots/2/checkpoint"));
    EXPECT_THAT(errand({"--show_projects"}).out, Not(HasSubstr("URL:")));
}

TEST_F(Errand, RefusesAProjectThatIsNotAttached) {
    for (const char* flag : {"--detach_project", "--reset_project"}) {
        const Ended ended = errand({flag, "http://127.0.0.1:8000/other/"});
        EXPECT_EQ(ended.status, 1);
        EXPECT_THAT(ended.err, HasSubstr("http://127.0.0.1:8000/other/ is not attached"));
    }
    EXPECT_THAT(state(), HasSubstr("<result_name>queue_b_0<"));
}

}  // namespace
}  // namespace holdfast::test
