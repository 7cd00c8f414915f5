// What passes between a host and its projects besides work: notices, preferences, trickles, kept files and moves.
#include "client/core/policy/runtime_estimate.h"
#include "tests/sim/scenario.h"

namespace holdfast::sim {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::Pair;

class Extras : public Scenario {
protected:
    Services& services() { return client().services(); }
    void update() {
        ASSERT_TRUE(client().command(project(), ProjectCommand::update));
        run_for(10s);
    }
};

TEST_F(Extras, ASchedulersNoticeStaysUntilAWorkRequestOmitsIt) {
    Site& site = begin({{.tasks = 0}});
    site.edit_reply = [](SchedulerReply& reply) { reply.messages = {{"Upgrade", true}, {"No work", false}}; };
    run_for(2h);
    ASSERT_GT(site.requests.size(), 2U);
    EXPECT_THAT(services().notices(), ElementsAre(AllOf(Field(&Notice::text, "Upgrade"), Field(&Notice::number, 1))));
    site.edit_reply = {};
    update();
    EXPECT_TRUE(services().notices().empty());
}

TEST_F(Extras, AFeedIsPolledAtItsPaceAndGoesWithItsProject) {
    const WallTime today = timeline.now().wall;
    outside.feed_items = {{.text = "new", .published = today, .guid = "2"},
                          {.text = "old", .published = today - 40 * 24h, .guid = "1"}};
    Site& site = begin({{.tasks = 0}});
    site.edit_reply = [](SchedulerReply& reply) { reply.feeds = {{{"http://project.test/feed", 10h}}}; };
    run_for(25h);
    EXPECT_EQ(outside.fetched.size(), 3U);
    EXPECT_THAT(services().notices(), ElementsAre(Field(&Notice::text, "new")));
    ASSERT_TRUE(client().command(project(), ProjectCommand::detach));
    run_for(25h);
    EXPECT_EQ(outside.fetched.size(), 3U);
    EXPECT_TRUE(services().notices().empty());
}

TEST_F(Extras, TheNewestPreferencesCountWithTheVenueAtTheirSource) {
    std::string venue = "home";
    add_site({{.name = "a", .tasks = 0}}, "http://a.test/").edit_reply = [&](SchedulerReply& reply) {
        reply.web_preferences = {.mod_time = 200, .body = "newer"};
        reply.account = {.email_hash = "a's", .venue = venue};
    };
    add_site({{.name = "b", .tasks = 0}}, "http://b.test/").edit_reply = [](SchedulerReply& reply) {
        reply.web_preferences = {.mod_time = 100, .body = "older"};
        reply.account = {.venue = "school"};
    };
    start_client();
    run_for(2h);
    EXPECT_EQ(outside.preferences_file.value().body, "newer");
    EXPECT_EQ(outside.preferences_file->venue, "home");
    venue = "work";
    update();
    EXPECT_EQ(outside.preferences_file->venue, "work");
}

TEST_F(Extras, FinishedWorkAndCreditAreRecorded) {
    settings.options.save_stats_days = 3;
    double credit = 0;
    Site& site = begin({{.tasks = 2}});
    site.edit_reply = [&](SchedulerReply& reply) { reply.account = {.user_credit = ++credit}; };
    ASSERT_TRUE(finish());
    EXPECT_THAT(outside.job_log, testing::UnorderedElementsAre("app_0", "app_1"));
    EXPECT_EQ(services().recent_reports().size(), 2U);
    run_for(10 * 24h);
    ASSERT_EQ(outside.statistics.at(site.url).size(), 3U);
    EXPECT_EQ(outside.statistics.at(site.url).back().user, credit);
}

TEST_F(Extras, TheListOfProjectsIsFetchedOnlyOnRequestAndNeverUnderNoInfoFetch) {
    const auto count_listed = [&] {
        int count = -1;
        services().list_projects([&](const auto& list) { count = list ? static_cast<int>(list->size()) : 0; });
        services().find_newer_version([](const auto&) {});
        run_for(1s);
        return count;
    };
    settings.own.project_list_url = "http://list.test/";
    settings.options.client_version_check_url = "http://versions.test/";
    start_client();
    run_for(30 * 24h);
    settings.options.no_info_fetch = true;
    client().configure(settings);
    EXPECT_EQ(count_listed(), 0);
    EXPECT_TRUE(outside.fetched.empty());
    settings.options.no_info_fetch = false;
    client().configure(settings);
    EXPECT_EQ(count_listed(), 1);
    EXPECT_EQ(count_listed(), 1);
    EXPECT_THAT(outside.fetched, ElementsAre("http://list.test/", "http://versions.test/", "http://versions.test/"));
}

TEST_F(Extras, ATrickleOutlivesTheClientAndIsSentUntilAcknowledged) {
    Site& site = begin({{.tasks = 1, .duration = 20h, .checkpoint_every = 1h}});
    const Process& process = wait_for_work(0);
    computer.app_listener->trickled(process.id, "<step>1</step>");
    kill_client();
    start_client();
    run_for(1h);
    const std::size_t requests = site.requests.size();
    EXPECT_THAT(site.requests.back().project.trickles, ElementsAre(Field(&Trickle::body, "<step>1</step>")));
    EXPECT_LT(requests, 10U);
    site.edit_reply = [](SchedulerReply& reply) {
        reply.trickles_acknowledged = true;
        reply.trickles = {{"app_0", from_unix_seconds(77), "down"}, {"gone", {}, "lost"}};
    };
    update();
    EXPECT_TRUE(client().state().projects.at(project()).trickles.empty());
    EXPECT_THAT(computer.letters,
                ElementsAre(AllOf(Field(&AppMessage::subject, "77"), Field(&AppMessage::text, "down"))));
}

TEST_F(Extras, TricklesThatWaitAndLinesOfTheLogAreBounded) {
    Site& site = begin({{.tasks = 1, .duration = 20h}});
    const TaskId id = wait_for_work(0).id;
    site.down = true;
    for (int count = 0; count < 10; ++count) computer.app_listener->trickled(id, std::string(1'000'000, 't'));
    EXPECT_EQ(client().state().projects.at(project()).trickles.size(), 8U);
    EXPECT_EQ(count_in_log("8 MiB of them are waiting"), 2);

    for (int count = 0; count < 2500; ++count) client().log(std::to_string(count), Severity::info);
    EXPECT_EQ(client().messages().size(), 2000U);
    EXPECT_EQ(client().messages().front().text, "500");
}

TEST_F(Extras, ATrickleAlsoGoesToTheOtherRecipientsThatTheProjectNames) {
    Site& other = add_site({}, "http://other.test/");
    other.attached_at_start = false;
    Site& site = add_site({{.tasks = 1}});
    site.edit_reply = [&](SchedulerReply& reply) { reply.trickle_urls = {other.url + "trickles"}; };
    start_client();
    computer.app_listener->trickled(wait_for_work(0).id, "<step>1</step>");
    run_for(10s);
    ASSERT_EQ(other.requests.size(), 1U);
    EXPECT_THAT(other.requests[0].project.trickles, ElementsAre(Field(&Trickle::body, "<step>1</step>")));
    EXPECT_EQ(other.requests[0].cards.at(0).request.work, 0s);
}

TEST_F(Extras, AnEarlyUploadIsSentOnceThoughTheClientIsKilled) {
    Site& site = begin({{.tasks = 1, .duration = 2h, .checkpoint_every = 10min}});
    const Process& process = wait_for_work(0);
    disk.files["project.test/app_0_out"] = "early";
    site.down = true;
    computer.app_listener->output_ready(process.id, "app_0_out");
    run_for(10s);
    kill_client();
    site.down = false;
    start_client();
    run_for(30min);
    EXPECT_EQ(site.uploads["app_0_out"], "early");
    EXPECT_THAT(computer.letters, ElementsAre(Field(&AppMessage::text, "<status>0</status>\n")));
    EXPECT_FALSE(disk.files.contains("project.test/app_0_out"));
    ASSERT_TRUE(finish());
    EXPECT_EQ(site.uploads["app_0_out"], "early");
    EXPECT_EQ(site.reported.at("app_0").uploaded.size(), 1U);
    EXPECT_TRUE(site.reported.at("app_0").outcome.succeeded());
}

TEST_F(Extras, ProjectFilesAndStickyFilesStayAsLongAsTheyShould) {
    Site& site = begin({{.tasks = 0}});
    site.edit_reply = [&](SchedulerReply& reply) {
        reply.files = {{"logo_2", {site.url + "logo"}},
                       {.name = "table", .download_urls = {site.url + "table"}, .sticky = true, .sticky_lifetime = 5h}};
        reply.project_files = {{{"logo_2", "logo"}, {"logo_2", "../outside"}}};
    };
    run_for(1min);
    site.edit_reply = {};
    update();
    EXPECT_THAT(disk.files, ElementsAre(testing::Pair("project.test/logo", "a link to logo_2"),
                                        testing::Key("project.test/logo_2"), testing::Key("project.test/table")));
    run_for(5h);
    update();
    EXPECT_FALSE(disk.files.contains("project.test/table"));
    EXPECT_TRUE(disk.files.contains("project.test/logo_2"));
    site.edit_reply = [](SchedulerReply& reply) { reply.project_files.emplace(); };
    update();
    EXPECT_FALSE(disk.files.contains("project.test/logo_2"));
}

TEST_F(Extras, AStickyFileExpiresAcrossARestartUnlessItWasMadePermanent) {
    Site& site = begin({{.tasks = 0}});
    const auto send = [&](const std::string& name, Seconds lifetime) {
        site.edit_reply = [&](SchedulerReply& reply) {
            reply.files = {
                {.name = name, .download_urls = {site.url + name}, .sticky = true, .sticky_lifetime = lifetime}};
        };
        update();
        site.edit_reply = {};
    };
    send("brief", 5h);
    stop_client();
    start_client();
    send("lasting", 5h);
    send("lasting", 0h);
    EXPECT_EQ(disk.files.size(), 2U);
    run_for(6h);
    update();
    EXPECT_THAT(disk.files, ElementsAre(testing::Key("project.test/lasting")));
}

TEST_F(Extras, AMovedProjectIsFollowedWithNothingLost) {
    Site& old_site = begin({{}});
    wait_for_work(0);
    Site& new_site = add_site({{.name = "next"}}, "http://new.test/");
    old_site.edit_reply = [&](SchedulerReply& reply) { reply.master_url = new_site.url; };
    new_site.edit_reply = [&](SchedulerReply& reply) { reply.master_url = old_site.url; };
    update();
    ASSERT_TRUE(finish());
    run_for(72h);
    EXPECT_EQ(old_site.valid() + new_site.valid(), 8);
    EXPECT_EQ(client().state().projects.at(project()).url, new_site.url);
    EXPECT_EQ(new_site.requests.front().project.host_id, 1);
    EXPECT_TRUE(disk.files.contains("new.test/app"));
}

TEST_F(Extras, WorkThatComesWithTheNewsOfAMoveRunsAfterIt) {
    Site& old_site = add_site({{}});
    Site& new_site = add_site({}, "http://new.test/");
    new_site.attached_at_start = false;
    new_site.apps = old_site.apps;
    new_site.has_work = false;
    old_site.edit_reply = [&](SchedulerReply& reply) {
        reply.master_url = new_site.url;
        new_site.sent = old_site.sent;
        new_site.deadlines = old_site.deadlines;
    };
    start_client();
    ASSERT_TRUE(run_until([&] { return !computer.processes.empty(); }));
    EXPECT_EQ(client().state().projects.at(project()).url, new_site.url);
    EXPECT_TRUE(disk.files.contains("new.test/app"));
}

TEST_F(Extras, AccountsOfOnePersonAreAllSentTheOldestIdentifier) {
    std::map<std::string, std::string> held{{"a", "young"}, {"b", "old"}, {"c", "another's"}};
    for (const auto& [name, created] : std::map<std::string, double>{{"a", 2000}, {"b", 1000}, {"c", 500}}) {
        Site& site = add_site({{.name = name, .tasks = 0}}, "http://" + name + ".test/");
        site.edit_reply = [&held, &site, name = name, created = created](SchedulerReply& reply) {
            if (!site.requests.back().user_cpid.empty()) held[name] = site.requests.back().user_cpid;
            reply.account = {.email_hash = name == "c" ? "other" : "same",
                             .cross_project_id = held[name],
                             .user_created = from_unix_seconds(created)};
        };
    }
    start_client();
    run_for(24h);
    EXPECT_THAT(held, ElementsAre(Pair("a", "old"), Pair("b", "old"), Pair("c", "another's")));
    EXPECT_EQ(outside.summary.at(project()).account.cross_project_id, "old");
    EXPECT_LT(outside.summaries_written, 10);
}

TEST_F(Extras, AHostThatIsTakenForACopyGetsANewIdentifier) {
    Site& site = begin({{.tasks = 0}});
    run_for(1h);
    const std::string before = client().view().host.cross_project_id;
    EXPECT_EQ(site.requests.front().host.cross_project_id, before);
    site.edit_reply = [](SchedulerReply& reply) { reply.host_id = 2; };
    update();
    EXPECT_NE(client().view().host.cross_project_id, before);
    EXPECT_EQ(client().state().client.cross_project_id, client().view().host.cross_project_id);
}

TEST_F(Extras, WhatAnApplicationUnpacksIsReportedAndCountsAgainstTheLimit) {
    settings.preferences.disk_max_used_gb = 1;
    const Site& site = begin({{.tasks = 0}});
    run_for(1min);
    const std::string directory = directory_name(site.url);
    outside.sizes = {.all = 50e6, .projects = {{directory, 50e6}}};
    update();
    EXPECT_EQ(site.requests.back().project_disk_bytes, 50e6);
    EXPECT_EQ(site.requests.back().disk_share_bytes, 1 << 30);
    outside.sizes = {.all = 2e9, .projects = {{directory, 2e9}}};
    update();
    EXPECT_EQ(idle_because(0), Why::disk_full);
    outside.sizes = {};
    run_for(5min);
    EXPECT_NE(idle_because(0), Why::disk_full);
}

TEST_F(Extras, AStickyFileIsListedWhileItIsStillUnderWay) {
    Site& site = add_site({{.tasks = 0}});
    site.file_faults = {{"table", TransferEnd::How::transient}};
    site.edit_reply = [&](SchedulerReply& reply) {
        reply.files.push_back({.name = "table", .download_urls = {site.url + "table"}, .sticky = true});
    };
    start_client();
    run_for(1min);
    update();
    EXPECT_THAT(site.requests.back().sticky_files, ElementsAre(Field(&File::state, FileState::absent)));
}

TEST_F(Extras, TasksThatEndAtOnceHardlyChangeTheEstimateUnlessAllDo) {
    Pairing pairing;
    const auto learn = [&](Seconds elapsed) {
        const Task task{.spec = {.fpops_estimate = 1}, .saved = {.elapsed = elapsed}};
        learn_speed(pairing, pairing.seconds_per_flop > 0 ? pairing.seconds_per_flop : 215, task);
        return pairing.seconds_per_flop;
    };
    EXPECT_EQ(learn(96ms) + learn(96ms), 0) << "the project's estimate still stands";
    EXPECT_EQ(learn(215s), 215);
    learn(96ms);
    EXPECT_GT(learn(96ms), 210);
    for (int count = 0; count < 20; ++count) learn(96ms);
    EXPECT_LT(pairing.seconds_per_flop, 2);
}

TEST_F(Extras, ServersAreToldHowLongTheClientHasRun) {
    const Site& site = begin({{.tasks = 0}});
    run_for(5h);
    stop_client();
    start_client();
    ASSERT_TRUE(client().set_mode(ModeOf::gpus, RunMode::never, {}));
    run_for(3h + 1min);
    update();
    const Availability& told = site.requests.back().availability;
    EXPECT_NEAR(told.total / 1h, 8, 0.3);
    EXPECT_NEAR(told.total_gpu_active / 1h, 5, 0.1);
    EXPECT_NEAR(told.previous_uptime / 1h, 5, 0.1);
    EXPECT_NEAR(told.session_active / 1h, 3, 0.3);
}

TEST_F(Extras, AnAnnouncedAddressThatDoesNotAnswerIsNotFollowed) {
    Site& site = add_site({{}});
    Site& inner = add_site({}, "http://inner.test/");
    inner.attached_at_start = false;
    inner.down = true;
    site.edit_reply = [&](SchedulerReply& reply) { reply.master_url = inner.url; };
    start_client();
    ASSERT_TRUE(finish());
    run_for(1h);
    EXPECT_EQ(client().state().projects.at(project()).url, site.url);
    EXPECT_EQ(count_in_log("is not followed"), 1);
}

TEST_F(Extras, TheDailyLimitPausesTransfersUntilTheNextDay) {
    settings.preferences.daily_xfer_limit_mb = 3;
    settings.preferences.daily_xfer_period_days = 1;
    internet.download_bytes = 1 << 20;
    const Site& site = begin({{.tasks = 6}});
    run_for(1h);
    EXPECT_EQ(client().view().network_stopped.value().why, Why::network_quota);
    EXPECT_EQ(site.downloads.size(), 3U);
    ASSERT_TRUE(finish(72h));
    EXPECT_EQ(site.valid(), 6);
    EXPECT_EQ(client().state().client.traffic.size(), 3U);
}

TEST_F(Extras, ATransferCanBeRetriedAtOnceOrGivenUp) {
    Site& site = add_site({{.tasks = 2}});
    site.file_faults = {{"app_0_in", TransferEnd::How::transient}, {"app_1_in", TransferEnd::How::transient}};
    start_client();
    run_for(10h);
    site.file_faults.erase("app_0_in");
    ASSERT_TRUE(services().command(client().find_file(project(), "app_0_in")->id, TransferCommand::retry));
    ASSERT_TRUE(services().command(client().find_file(project(), "app_1_in")->id, TransferCommand::abort));
    EXPECT_FALSE(services().command(client().find_file(project(), "app")->id, TransferCommand::abort));
    ASSERT_TRUE(finish(3min));
    EXPECT_EQ(site.valid(), 1);
    EXPECT_THAT(site.reported.at("app_1").outcome.message, HasSubstr("aborted the transfer"));
}

TEST_F(Extras, OnlyTheUsersOwnUpdatePassesASuspendedNetwork) {
    const Site& site = begin({{.tasks = 0}});
    run_for(1min);
    ASSERT_TRUE(client().set_mode(ModeOf::network, RunMode::never, {}));
    const std::size_t before = site.requests.size();
    update();
    run_for(24h);
    EXPECT_EQ(site.requests.size(), before + 1);
    EXPECT_EQ(site.requests.back().cards.at(0).request.work, 0s);
}

}  // namespace
}  // namespace holdfast::sim
