// Trickles and early uploads between the stock application library and a project, moves, and unattended set-up.
#include <csignal>

#include "api/base/text.h"
#include "client/core/model/project.h"
#include "tests/e2e/fixture.h"
#include "tests/e2e/test_site.h"

namespace holdfast::test {
namespace {

using Trickles = EndToEnd;
using Moving = EndToEnd;
using Unattended = EndToEnd;

TEST_F(Trickles, ATrickleGoesUpAndItsAnswerComesDown) {
    project.add({.command_line = "--card init_data --trickle --quick-finish"});
    project.edit_replies([](const std::string& path, std::string& reply) {
        if (path != "/cgi") return;
        reply.insert(reply.rfind("</"),
                     "<message_ack/>\n<trickle_down>\n<result_name>app_0</result_name>\n<time>77</time>\n"
                     "<answer>42</answer>\n</trickle_down>\n");
    });
    client.attach(project);
    EXPECT_EQ(valid_results(), 1);
    EXPECT_THAT(project.reports().at("app_0").stderr_text, HasSubstr("trickle_down_77 says <answer>42</answer>"));
    EXPECT_THAT(project.scheduler_requests(),
                testing::Contains(HasSubstr("<variety>progress</variety>\n<step>10</step>\n")).Times(1));
}

TEST_F(Trickles, AnOutputIsUploadedWhileItsTaskRuns) {
    project.add({.command_line = "--card init_data --upload-early --quick-finish"});
    client.attach(project);
    EXPECT_EQ(valid_results(), 1);
    EXPECT_THAT(project.reports().at("app_0").stderr_text, HasSubstr("early upload: 0"));
    const std::string log = client.log();
    EXPECT_LT(log.rfind("Uploaded app_0_out"), log.find("Finished app_0"));
}

TEST_F(Moving, AProjectsFilesSettingsAndNewWorkFollowItToItsNewAddress) {
    const TestProject next;
    const std::string folder = directory_name(next.url());
    project.add({.command_line = "--card init_data --quick-finish --wait-for ../../projects/" + folder + "/app_in"});
    project.edit_replies([url = next.url()](const std::string& path, std::string& reply) {
        if (path != "/cgi") return;
        reply.insert(reply.rfind("</"), "<master_url>" + url + R"(</master_url><project_files>
            <file_ref><file_name>app_in</file_name><open_name>logo</open_name></file_ref>
            <file_ref><file_name>app_in</file_name><open_name>app_config.xml</open_name></file_ref></project_files>)");
    });
    const Path projects = client.directory() / "projects";
    spit(projects / directory_name(project.url()) / "app_config.xml", "<app_config/>");
    client.attach(project);
    ASSERT_TRUE(eventually([&] { return !next.reports().empty(); }));
    EXPECT_TRUE(next.reports().at("app_0").succeeded());
    EXPECT_THAT(next.scheduler_requests().front(), AllOf(HasSubstr("account-key"), HasSubstr("<hostid>1<")));
    EXPECT_TRUE(eventually([&] { return contains(slurp(projects / folder / "logo"), folder + "/app_in"); }));
    EXPECT_EQ(slurp(projects / folder / "app_in"), "input\n");
    EXPECT_EQ(slurp(projects / folder / "app_config.xml"), "<app_config/>");
    EXPECT_FALSE(exists(projects / directory_name(project.url())));
}

TEST_F(Unattended, ProjectInitAttaches) {
    project.add({.command_line = "--card init_data --quick-finish"});
    spit(client.directory() / "project_init.xml",
         fmt::format("<project_init><url>{}</url><account_key>init-key</account_key></project_init>", project.url()));
    client.start();
    EXPECT_EQ(valid_results(), 1);
    EXPECT_THAT(project.scheduler_requests().front(), HasSubstr("<authenticator>init-key<"));
}

TEST_F(Unattended, AManagersFilesJoinItAndARestartKeepsItsDecisions) {
    project.add({.command_line = "--card init_data --quick-finish"});
    project.edit_replies(web_site(project.url()));
    spit(client.directory() / "acct_mgr_url.xml",
         fmt::format("<acct_mgr><url>{}manager/</url></acct_mgr>", project.url()));
    spit(client.directory() / "acct_mgr_login.xml",
         "<acct_mgr_login><login>zoe</login><password_hash>1f</password_hash></acct_mgr_login>");
    client.start();
    EXPECT_EQ(valid_results(), 1);
    ASSERT_EQ(client.stop(SIGTERM), 0);
    client.start();
    EXPECT_THAT(client.cli({"detach", project.url()}).err, HasSubstr("account manager"));
    const std::string log = client.log();
    EXPECT_EQ(log.find("Contacting the account manager"), log.rfind("Contacting the account manager"));
}

}  // namespace
}  // namespace holdfast::test
