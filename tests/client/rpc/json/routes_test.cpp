#include "api/os/socket.h"
#include "tests/client/rpc/json/fixture.h"

namespace holdfast::test {
namespace {

TEST_F(Api, WantsThePasswordForEverything) {
    for (const char* wrong : {"", "Bearer", "Bearer sesam", "Bearer sesame2", "Basic sesame", "sesame"}) {
        EXPECT_EQ(ask(*this, "GET", "status", "", wrong).status, 401) << wrong;
        EXPECT_EQ(ask(*this, "POST", "tasks/1/abort", "", wrong).status, 401) << wrong;
    }
    EXPECT_THAT(control.commands, IsEmpty());
    EXPECT_EQ(ask(*this, "GET", "status", "", "bearer sesame").status, 200);
}

TEST_F(Api, StatusGivesModesWithTheirEndsAsDates) {
    control.data.client.computing = {RunMode::always, RunMode::never, control.clock.mono + Seconds(60)};
    control.client_view.computing_stopped = Reason{Why::computing_suspended};
    const Json status = get("status");
    const Json computing = status["modes"]["computing"];
    EXPECT_EQ(computing["mode"].text(), "never");
    EXPECT_EQ(computing["lasting_mode"].text(), "always");
    EXPECT_EQ(computing["mode_until"].integer(), 1'800'000'060);
    EXPECT_EQ(computing["reason"]["code"].text(), "computing_suspended");
    EXPECT_TRUE(status["modes"]["gpus"]["mode_until"].is_null());
    EXPECT_EQ(status["task_counts"].dump(), R"({"total":3,"downloading":1,"computing":2,"uploading":0,"reporting":0})");
}

TEST_F(Api, DevicesComeInOrderWithReasonRemedyAndTelemetry) {
    const Json cards = get("devices");
    EXPECT_EQ(control.looks, 1);
    const std::vector<Json> devices = cards["devices"].items();
    ASSERT_EQ(devices.size(), 2U);
    EXPECT_EQ(devices[0]["task_ids"].dump(), "[1]");
    EXPECT_EQ(devices[0]["share_used"].number(), 1);
    EXPECT_EQ(devices[0]["cuda"].dump(), R"({"version":"12.8","compute_capability":"8.6"})");
    EXPECT_EQ(devices[0]["telemetry"]["temperature_celsius"].number(), 71);
    EXPECT_TRUE(devices[0]["telemetry"]["power_watts"].is_null());
    EXPECT_EQ(devices[1]["health"].text(), "out");
    EXPECT_EQ(devices[1]["reason"]["text"].text(), "NVIDIA 1 is not working: no context");
    EXPECT_EQ(devices[1]["reason"]["remedy"].text(), remedy(Why::card_out));
    EXPECT_EQ(cards["unusable_cards"].items().at(0)["failed_step"].text(), "no driver is bound to it");
    EXPECT_EQ(get("devices/nvidia%201")["id"].text(), "GPU-aa11");
}

TEST_F(Api, TasksArePagedAndFiltered) {
    EXPECT_THAT(column("tasks?offset=1&limit=1", "tasks", "name"), ElementsAre("h1_01"));
    EXPECT_EQ(get("tasks?limit=0&project_id=1")["total"].integer(), 2);
    EXPECT_THAT(column("tasks?offset=9223372036854775807", "tasks", "name"), IsEmpty());
    EXPECT_THAT(column("tasks?stage=downloading", "tasks", "name"), ElementsAre("llr_7"));
    EXPECT_THAT(column("tasks?activity=waiting&search=H1", "tasks", "name"), ElementsAre("h1_01"));
    EXPECT_THAT(column("tasks?device_id=GPU-bb22", "tasks", "name"), ElementsAre("h1_0"));
    const Json task = get("tasks/1");
    EXPECT_EQ(task["pid"].integer(), 4242);
    EXPECT_EQ(task["slot"].integer(), 3);
    EXPECT_EQ(task["fraction_done"].number(), 0.5);
    EXPECT_EQ(task["checkpoint"]["fraction_done"].number(), 0.25);
    EXPECT_TRUE(get("tasks/2")["checkpoint"].is_null());
}

// A field that has been released may never go, or change its name.
TEST_F(Api, KeepsItsReleasedFields) {
    using testing::IsSupersetOf;
    control.history = {{.happened = "x"}};
    control.add_message(Severity::info, "", "x");
    EXPECT_THAT(get("status").keys(), IsSupersetOf({"version", "pid", "personal", "time", "started_at",
                                                    "finding_devices", "host", "modes", "task_counts"}));
    EXPECT_THAT(get("devices/GPU-aa11").keys(),
                IsSupersetOf({"id",         "label",       "resource",     "number",        "name",
                              "uuid",       "pci_address", "memory_bytes", "peak_flops",    "driver_version",
                              "cuda",       "opencl",      "health",       "health_detail", "mode",
                              "mode_until", "reason",      "task_ids",     "share_used",    "telemetry"}));
    EXPECT_THAT(get("tasks/1").keys(), IsSupersetOf({"id",
                                                     "name",
                                                     "workunit",
                                                     "project_id",
                                                     "project_name",
                                                     "application",
                                                     "stage",
                                                     "activity",
                                                     "suspended",
                                                     "reason",
                                                     "usage",
                                                     "device_ids",
                                                     "fraction_done",
                                                     "elapsed_seconds",
                                                     "cpu_seconds",
                                                     "remaining_seconds",
                                                     "checkpoint",
                                                     "restarts",
                                                     "pid",
                                                     "slot",
                                                     "memory_bytes",
                                                     "received_at",
                                                     "deadline",
                                                     "outcome"}));
    EXPECT_THAT(get("projects/1").keys(),
                IsSupersetOf({"id", "url", "name", "resource_share", "suspended", "no_new_work", "ended", "account",
                              "contacting", "contact_error", "last_contact_at", "earliest_contact_at", "not_asking"}));
    EXPECT_THAT(
        get("history")["incidents"].items().at(0).keys(),
        IsSupersetOf({"time", "device_id", "device_label", "task_name", "event", "action", "work_lost_seconds"}));
    EXPECT_THAT(get("messages")["messages"].items().at(0).keys(),
                IsSupersetOf({"number", "time", "severity", "project_name", "text"}));
}

TEST_F(Api, NeverShowsAnAccountKey) {
    const std::string body = ask(*this, "GET", "projects").body;
    EXPECT_THAT(body, HasSubstr("Einstein"));
    EXPECT_THAT(body, testing::Not(HasSubstr("secret-key")));
}

TEST_F(Api, HistoryIsPerCardAndPerTask) {
    control.history = {{.device = "GPU-aa11", .happened = "c"},
                       {.device = "GPU-bb22", .task = "gone", .happened = "b"},
                       {.task = "gone", .happened = "a"}};
    EXPECT_THAT(column("history?device_id=nvidia:0", "incidents", "event"), ElementsAre("b"));
    EXPECT_THAT(column("history?task_name=gone", "incidents", "event"), ElementsAre("b", "a"));
    EXPECT_THAT(column("history?limit=1", "incidents", "event"), ElementsAre("c"));
}

TEST_F(Api, MessagesGiveTheEndOrWhatFollows) {
    for (const char* text : {"a", "b", "c", "d"}) control.add_message(Severity::info, "", text);
    EXPECT_THAT(column("messages?limit=2", "messages", "text"), ElementsAre("c", "d"));
    EXPECT_THAT(column("messages?after=1&limit=2", "messages", "text"), ElementsAre("b", "c"));
    EXPECT_THAT(column("messages?after=4", "messages", "text"), IsEmpty());
}

TEST_F(Api, ForeignTextStaysText) {
    control.add_message(Severity::notice, hostile, hostile);
    EXPECT_THAT(ask(*this, "GET", "messages").body, HasSubstr(R"("text":"<b>\"\u001b[2J\u009b\ufffd\n")"));
}

TEST_F(Api, CommandsReachTheClient) {
    for (const char* path : {"projects/2/update", "projects/2/suspend", "projects/2/resume", "projects/2/no_new_work",
                             "projects/2/allow_new_work", "projects/2/reset", "projects/2/detach", "tasks/3/suspend",
                             "tasks/3/resume", "tasks/3/abort"}) {
        EXPECT_EQ(ask(*this, "POST", path).status, 200) << path;
    }
    ask(*this, "POST", "projects", R"({"url": "a.example", "account_key": "k", "name": "A"})");
    ask(*this, "PUT", "modes/computing", R"({"mode": "never", "duration_seconds": 7200})");
    ask(*this, "PUT", "modes/gpus", R"({"mode": "restore"})");
    ask(*this, "PUT", "modes/network", R"({"mode": "always", "duration_seconds": null})");
    ask(*this, "PUT", "devices/02:00.0/mode", R"({"mode": "draining", "duration_seconds": 1.5})");
    EXPECT_THAT(control.commands,
                ElementsAre("project 2 update", "project 2 suspend", "project 2 resume", "project 2 no_new_work",
                            "project 2 allow_new_work", "project 2 reset", "project 2 detach", "task 3 suspend",
                            "task 3 resume", "task 3 abort", "attach a.example k A", "mode computing never 7200",
                            "mode gpus restore -", "mode network always -", "device GPU-aa11 draining 1.5"));
}

TEST_F(Api, QuitIsAnswered) {
    EXPECT_EQ(ask(*this, "POST", "quit").status, 200);
    while (control.commands.empty()) loop.run_once();
    EXPECT_THAT(control.commands, ElementsAre("quit"));
}

TEST_F(Api, BadRequestsNameTheCauseAndChangeNothing) {
    const std::string mode = "devices/GPU-aa11/mode";
    EXPECT_THAT(complaint(400, "PUT", mode, R"({"mode": "paused", "duration": 60})"), HasSubstr("\"duration\""));
    EXPECT_THAT(complaint(400, "PUT", mode, R"({"mode": "paused", "duration_seconds": "60"})"), HasSubstr("number"));
    EXPECT_THAT(complaint(400, "PUT", mode, R"({"mode": "paused", "duration_seconds": 1e999})"), HasSubstr("range"));
    EXPECT_THAT(complaint(400, "PUT", mode, R"({"mode": "off"})"), HasSubstr("paused, draining"));
    EXPECT_THAT(complaint(400, "PUT", mode, R"({"mode": "pau)"), HasSubstr("not valid JSON"));
    EXPECT_THAT(complaint(400, "PUT", mode, "[]"), HasSubstr("object"));
    EXPECT_THAT(complaint(400, "PUT", mode, std::string(100'000, '[')), HasSubstr("deep"));
    EXPECT_THAT(complaint(400, "POST", "projects", R"({"url": "a.example"})"), HasSubstr("account_key"));
    EXPECT_THAT(complaint(400, "GET", "tasks?limit=1001"), HasSubstr("limit"));
    EXPECT_THAT(complaint(400, "GET", "tasks?state=running"), HasSubstr("stage"));
    EXPECT_THAT(complaint(404, "POST", "tasks/9/abort"), HasSubstr("no task"));
    EXPECT_THAT(complaint(404, "PUT", "devices/nvidia:7/mode", R"({"mode": "paused"})"), HasSubstr("no card"));
    EXPECT_THAT(complaint(404, "GET", "nothing"), HasSubstr("/api/v1/nothing"));
    EXPECT_THAT(complaint(405, "GET", "quit"), HasSubstr("POST"));
    EXPECT_EQ(ask(*this, "POST", "projects", std::string(2 << 20, ' ')).status, 413);
    EXPECT_THAT(control.commands, IsEmpty());
    control.refusal = "the disk is full";
    EXPECT_EQ(complaint(409, "POST", "tasks/1/abort"), "the disk is full");
}

TEST_F(Api, PeersThatStallOrHangUpHarmNoOther) {
    for (int i = 0; i < 1000; ++i) control.add_message(Severity::info, "", std::string(2000, 'x'));
    const std::string large = "GET /api/v1/messages?limit=1000 HTTP/1.1\r\nAuthorization: Bearer sesame\r\n\r\n";
    std::vector<Fd> peers;
    for (const std::string& bytes : {large, large, large.substr(0, 20), std::string("nonsense\r\n\r\n")}) {
        peers.push_back(connect_unix(directory / "holdfast.sock").value());
        ASSERT_TRUE(write_all(peers.back(), bytes));
    }
    EXPECT_EQ(ask(*this, "GET", "status").status, 200);
    peers[0].reset();
    EXPECT_EQ(ask(*this, "GET", "status").status, 200);
}

TEST(ApiSocket, WorksAtAPathTooLongForAnAddress) {
    ServedFake fake(std::string(200, 'd'));
    EXPECT_EQ(ask(fake, "GET", "status").status, 200);
    fake.server.reset();
    EXPECT_FALSE(std::filesystem::exists(fake.directory / "holdfast.sock"));
}

TEST(ApiSocket, ReplacesADeadSocketButNotALiveOne) {
    ServedFake fake;
    const auto second = serve_api(fake.loop, fake.control, {fake.directory, "other"});
    ASSERT_FALSE(second);
    EXPECT_THAT(second.error().message, HasSubstr("already answers"));
    EXPECT_EQ(ask(fake, "GET", "status").status, 200);

    fake.server.reset();
    ASSERT_TRUE(listen_unix(fake.directory / "holdfast.sock", 0600));
    fake.server = serve_api(fake.loop, fake.control, {fake.directory, "sesame"}).value();
    EXPECT_EQ(ask(fake, "GET", "status").status, 200);
}

}  // namespace
}  // namespace holdfast::test
