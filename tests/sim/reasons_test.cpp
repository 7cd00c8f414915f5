// What a server said, or what the volunteer did, comes before "had no work".
#include "tests/sim/scenario.h"

namespace holdfast::sim {
namespace {

class Reasons : public Scenario {
protected:
    std::string idle_text(int card) { return describe(why_idle(card).value(), now()); }
};

TEST_F(Reasons, ARefusedKeyIsNamedAndARightOneReplacesIt) {
    Site& site = add_site({{}});
    site.key = "right";
    start_client();
    run_for(1min);
    EXPECT_EQ(idle_because(0), Why::key_refused);
    EXPECT_THAT(idle_text(0), HasSubstr("Invalid or missing account key"));
    ASSERT_TRUE(client().attach(site.url, "right", ""));
    ASSERT_TRUE(finish(10min));
    EXPECT_EQ(site.valid(), 4);
    EXPECT_THAT(client().attach(site.url, "other", "").error().message, HasSubstr("already attached"));
}

TEST_F(Reasons, TheSchedulersWordsExplainAnIdleCardAlsoAfterARestartAndBesideOtherProjects) {
    add_site({{.tasks = 0}}, "http://empty.test/");
    begin({{.tasks = 0}}).excuse = "This computer has finished a daily quota of 3 tasks";
    run_for(1min);
    kill_client();
    start_client();
    run_for(10s);
    EXPECT_EQ(idle_because(0), Why::project_said);
    EXPECT_THAT(idle_text(0), AllOf(HasSubstr("daily quota of 3 tasks"), HasSubstr("empty.test/ had no work")));
}

TEST_F(Reasons, AServersOwnDelayIsGivenInFull) {
    Site& site = begin({{.tasks = 0}});
    site.request_delay = 1h;
    for (const char* words : {"", "Driver version 590 is required"}) {
        site.excuse = words;
        ASSERT_TRUE(client().command(project(), ProjectCommand::update));
        run_for(10s);
        EXPECT_GT(why_idle(0)->until.value() - now(), 59min);
        EXPECT_THAT(idle_text(0), HasSubstr(words));
    }
}

TEST_F(Reasons, ACardWhoseOnlyTaskIsSuspendedSaysSo) {
    begin({{.tasks = 1}});
    wait_for_work(0);
    ASSERT_TRUE(client().command(task("app_0").id, TaskCommand::suspend));
    run_for(1min);
    EXPECT_EQ(idle_because(0), Why::task_suspended);
    EXPECT_THAT(idle_text(0), HasSubstr("app_0"));
}

TEST_F(Reasons, TheNetworkBeingOffExplainsIdleCardsAndUnsentResults) {
    begin({{.tasks = 1}});
    wait_for_work(0);
    ASSERT_TRUE(client().set_mode(ModeOf::network, RunMode::never, std::nullopt));
    run_for(2min);
    EXPECT_EQ(idle_because(0), Why::network_suspended);
    EXPECT_EQ(waits_because("app_0"), Why::network_suspended);
}

TEST_F(Reasons, AResultThatCannotBeUploadedSaysWhy) {
    Site& site = begin({{.tasks = 1}});
    wait_for_work(0);
    site.down = true;
    run_for(90s);
    EXPECT_THAT(describe(client().view(task("app_0")).reason.value(), now()), HasSubstr("connection reset"));
}

TEST_F(Reasons, RunningOutOfDescriptorsIsNotCalledAFullDisk) {
    computer.start_error = ErrorKind::out_of_descriptors;
    begin({{}});
    run_for(10s);
    EXPECT_EQ(idle_because(0), Why::out_of_resources);
}

TEST_F(Reasons, AnUncleanStopIsAnIncidentAndACleanOneIsNot) {
    begin({{}});
    run_for(10s);
    stop_client();
    start_client();
    run_for(10s);
    EXPECT_TRUE(client().incidents({}).empty());
    kill_client();
    start_client();
    run_for(10s);
    EXPECT_THAT(client().incidents({}).at(0).happened, HasSubstr("was killed"));
}

}  // namespace
}  // namespace holdfast::sim
