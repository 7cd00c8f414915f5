// The real client and command line, with a project on loopback.
#include <fcntl.h>
#include <sys/stat.h>

#include <atomic>
#include <csignal>

#include "api/base/text.h"
#include "api/os/clock.h"
#include "api/os/lookup.h"
#include "client/io/http/json.h"
#include "client/rpc/json/event_log.h"
#include "tests/e2e/fixture.h"

namespace holdfast::test {
namespace {

using http::Json;
using testing::AllOf;
using testing::ContainsRegex;

class Daemon : public EndToEnd {
protected:
    Json view(const std::string& what) const { return Json::parse(client.cli({what, "--json"}).out).value_or(Json()); }

    Ended attach(const std::string& url, const std::string& input) const {
        Command command = client.cli_command({"attach", url});
        command.words.insert(command.words.begin(), {"sh", "-c", R"(printf "$0" | "$@")", input});
        return run(command);
    }

    // In place of the scheduler's replies, until the key is right.
    void refuse_with(const std::string& priority, const std::string& message) {
        project.edit_replies([=, this](const std::string& /*path*/, std::string& reply) {
            if (!contains(reply, "<scheduler_reply>") || key_is_right) return;
            reply = fmt::format(
                "<scheduler_reply>\n<request_delay>3600</request_delay>\n"
                "<message priority=\"{}\">{}</message>\n</scheduler_reply>\n",
                priority, message);
        });
    }

    std::atomic<bool> key_is_right = false;
};

TEST_F(Daemon, AttachFailsOnAWrongKeyAndARightOneReplacesIt) {
    refuse_with("notice", "Invalid or missing account key.  To fix, remove and add this project.");
    project.add({.command_line = "--steps 10 --quick-finish"});
    client.start();
    const Ended wrong = attach(project.url(), "wrong-key\\n");
    EXPECT_EQ(wrong.status, 1);
    EXPECT_THAT(wrong.err, HasSubstr("refuses the account key"));
    EXPECT_THAT(wrong.out, Not(HasSubstr("Attached")));
    EXPECT_THAT(client.cli({"why"}).out, AllOf(HasSubstr("holdfast attach"), Not(HasSubstr("had no work"))));
    EXPECT_THAT(client.cli({"status"}).out, HasSubstr("refuses the account key"));

    key_is_right = true;
    const Ended right = attach(project.url(), "account-key\\r\\n");
    EXPECT_EQ(right.status, 0) << right.err;
    EXPECT_THAT(right.out,
                AllOf(HasSubstr("Using the client in " + client.directory().native()), HasSubstr("Attached")));
    EXPECT_THAT(project.scheduler_requests().back(), HasSubstr("<authenticator>account-key<"));
    EXPECT_EQ(valid_results(), 1);
}

TEST_F(Daemon, AttachNamesTheCauseWhenNobodyAnswers) {
    client.start();
    const std::string gone = TestProject().url();
    const Ended ended = attach(gone, "account-key");
    EXPECT_EQ(ended.status, 1);
    EXPECT_THAT(ended.err, AllOf(HasSubstr("has not answered: its master page"), HasSubstr("stays attached")));
}

TEST_F(Daemon, TheSchedulersWordsAreTheReasonOnEveryView) {
    refuse_with("low", "This computer has finished a daily quota of 3 tasks");
    client.start();
    EXPECT_THAT(attach(project.url(), "account-key").out,
                HasSubstr("It says: This computer has finished a daily quota"));
    for (const char* command : {"why", "status", "devices"}) {
        EXPECT_THAT(client.cli({command}).out,
                    AllOf(ContainsRegex("NVIDIA 0[^\n]*daily quota of 3 tasks"), Not(HasSubstr("had no work"))));
    }
}

TEST_F(Daemon, APausedNetworkOrTaskIsTheReasonAndItsRemedyHelps) {
    project.add({.command_line = gated("--steps 10")});
    client.attach(project);
    ASSERT_TRUE(client.eventually_has(1, "start"));
    ASSERT_EQ(client.cli({"pause", "app_0"}).status, 0);
    EXPECT_TRUE(eventually([&] {
        return testing::Value(client.cli({"why"}).out,
                              ContainsRegex("NVIDIA [^\n]*suspended[^\n]*\n *Run `holdfast resume`"));
    }));
    ASSERT_EQ(client.cli({"pause", "network"}).status, 0);
    ASSERT_EQ(client.cli({"resume", "app_0"}).status, 0);
    open_gate();
    ASSERT_TRUE(eventually([&] { return view("status")["status"]["task_counts"]["computing"].integer() == 0; }));
    EXPECT_THAT(client.cli({"why"}).out,
                ContainsRegex("app_0: [^\n]*network use is suspended[^\n]*\n *Run `holdfast resume network`"));
    ASSERT_EQ(client.cli({"resume", "network"}).status, 0);
    ASSERT_TRUE(eventually([&] { return view("status")["status"]["task_counts"]["uploading"].integer() == 0; }));
    ASSERT_EQ(client.cli({"update"}).status, 0);
    EXPECT_EQ(valid_results(), 1);
}

TEST_F(Daemon, TheLogAndTheHistoryOutlastAKill) {
    project.add({.command_line = "--steps 10 --quick-finish"});
    client.attach(project);
    ASSERT_EQ(valid_results(), 1);
    client.stop(SIGKILL);
    const Ended logs = client.cli({"logs"});
    EXPECT_EQ(logs.status, 0);
    EXPECT_THAT(logs.out, HasSubstr("app_0"));
    EXPECT_THAT(logs.err, HasSubstr("No client is running"));
    EXPECT_EQ(client.cli({"logs", "-f"}).status, 3);
    EXPECT_THAT(client.cli({"history", "--tasks"}).out, ContainsRegex("app_0 .*succeeded"));
    EXPECT_THAT(client.cli({"history", "--tasks", "app"}).out, HasSubstr("Card: NVIDIA"));
    EXPECT_EQ(view("history")["incidents"].items().size(), 1U);

    client.start();
    EXPECT_THAT(client.cli({"logs"}).out, ContainsRegex("is starting.*app_0.*is starting"));
    EXPECT_EQ(view("history")["incidents"].items().size(), 1U);
}

TEST(EventLog, IsBoundedAndPassesOverALineThatWasCutOff) {
    const TempDir temp;
    spit(temp / event_log_name, R"({"number":1,"te)");
    EventLog log(temp.path());
    log.append({.severity = Severity::error, .text = "two\nlines"});
    EXPECT_EQ(read_event_log(temp.path()).value().at(0).text, "two\nlines");
    EXPECT_EQ(read_event_log(temp.path()).value().at(0).severity, Severity::error);
    for (int i = 0; i < 20'000; ++i) log.append({.text = fmt::format("{:0100}", i)});
    std::int64_t bytes = 0;
    for (const Path& file : entries_of(temp.path())) bytes += size_of(file);
    EXPECT_LT(bytes, 1'100'000);
    const std::vector<Message> kept = read_event_log(temp.path()).value();
    ASSERT_EQ(kept.size(), 1000U);
    EXPECT_EQ(parse_integer(kept.front().text), 19'000);
    EXPECT_EQ(kept.back().number, 0);
}

TEST_F(Daemon, WorksAndStopsWhileNobodyReadsItsOutput) {
    const TempDir temp;
    ASSERT_EQ(::mkfifo((temp / "full").c_str(), 0600), 0);
    const Fd pipe = open_file(temp / "full", Open::read | Open::write | Open::no_wait).value();
    while (write_all(pipe, std::string(4096, '.'))) {
    }
    project.add({.command_line = "--steps 10 --quick-finish", .tasks = 2});
    Command command = client.daemon_command({"--attach_project", project.url(), "account-key"});
    command.words.insert(command.words.begin(), {"sh", "-c", R"(exec "$@" >"$0" 2>&1)", temp / "full"});
    Child daemon(command);
    EXPECT_EQ(valid_results(), 2);
    EXPECT_THAT(client.cli({"logs"}).out, HasSubstr("app_1"));
    daemon.signal(SIGTERM);
    EXPECT_EQ(daemon.wait().status, 0);
}

TEST_F(Daemon, RaisesItsLimitOnOpenFilesButNotThatOfTasks) {
    project.add({.command_line = gated("--steps 10")});
    Command command = client.daemon_command({"--attach_project", project.url(), "account-key"});
    command.words.insert(command.words.begin(), {"sh", "-c", R"(ulimit -Sn 200; ulimit -Hn 900; exec "$@")", "sh"});
    Child daemon(command);
    ASSERT_TRUE(client.eventually_has(1, "start"));
    const auto limits = [](std::int64_t pid) { return slurp(fmt::format("/proc/{}/limits", pid)); };
    EXPECT_THAT(limits(daemon.pid()), ContainsRegex("open files +900 +900"));
    EXPECT_THAT(limits(view("tasks")["tasks"].items().at(0)["pid"].integer()), ContainsRegex("open files +200 +900"));
    open_gate();
    EXPECT_EQ(valid_results(), 1);
    daemon.signal(SIGTERM);
    EXPECT_EQ(daemon.wait().status, 0);
}

TEST_F(Daemon, TakesOverTheTimedPausesOfRelease010Once) {
    project.add({.command_line = gated("--steps 10"), .tasks = 3});
    client.attach(project);
    ASSERT_TRUE(client.eventually_has(1, "start"));
    for (const std::string& name : {project.url(), std::string("app_0"), std::string("app_1")})
        ASSERT_EQ(client.cli({"pause", name}).status, 0);
    client.stop(SIGTERM);
    const double now = unix_seconds(wall_now());
    const auto pause = [&](const char* task, double until) {
        return fmt::format(R"({{"project_url": "{}", "task_name": {}, "until": {:.3f}}})", project.url(), task, until);
    };
    spit(client.directory() / "timed_pauses.json",
         fmt::format(R"({{"time": {:.3f}, "pauses": [{}, {}, {}, {}]}})", now - 10, pause("null", now + 7200),
                     pause(R"("app_0")", now - 1), pause(R"("app_2")", now + 600), pause(R"("gone")", now + 600)));
    for (int start = 0; start < 2; ++start) {
        client.start();
        EXPECT_FALSE(exists(client.directory() / "timed_pauses.json"));
        const std::vector<Json> pauses = view("status")["timed_pauses"].items();
        ASSERT_EQ(pauses.size(), 1U);
        EXPECT_EQ(pauses[0]["project_url"].text(), project.url());
        EXPECT_NEAR(pauses[0]["until"].number(), now + 7200, 60);
        for (const Json& task : view("tasks")["tasks"].items())
            EXPECT_EQ(task["suspended"].flag(), task["name"].text() == "app_1") << task.dump();
        client.stop(SIGKILL);
    }
}

TEST_F(Daemon, CheckAndDoctorSayWhenATaskWantsMoreCardsThanThereAre) {
    const auto want = [&](int cards) {
        spit(client.directory() / "projects/a.example/app_config.xml",
             fmt::format("<app_config><app><name>app</name><gpu_versions><gpu_usage>{}</gpu_usage>"
                         "<cpu_usage>1</cpu_usage></gpu_versions></app></app_config>",
                         cards));
    };
    Command check = client.cli_command({"check"});
    check.environment.merge(gpus.environment());
    want(2);
    EXPECT_EQ(run(check).status, 0);
    want(3);
    const auto complaint = HasSubstr("asks for 3 cards at once for each task of app, and this host has 2");
    EXPECT_THAT(run(check).out, complaint);
    client.start();
    const Ended doctor = client.cli({"doctor"});
    EXPECT_THAT(doctor.out, AllOf(complaint, ContainsRegex("problem +settings")));
    EXPECT_EQ(client.cli({"check"}).status, 1);
}

TEST_F(Daemon, DoctorSaysWhenAClockRateWasReplaced) {
    gpus.set_cards({{.slot = 0}, {.slot = 1, .clock_mhz = 2'000'000}});
    client.start();
    EXPECT_THAT(client.cli({"doctor"}).out, AllOf(ContainsRegex("warning +drivers +NVIDIA [^\n]*clock rate"),
                                                  Not(ContainsRegex("clock rate.*clock rate"))));
}

}  // namespace
}  // namespace holdfast::test
