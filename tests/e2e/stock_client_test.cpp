// Debian's stock client: it and Holdfast finish each other's work, and it runs our applications.
#include <atomic>
#include <csignal>

#include "api/base/text.h"
#include "client/adapters/local_jobs/job_list.h"
#include "client/io/http/client.h"
#include "client/programs/demo/sample.h"
#include "tests/app/denoise/png_files.h"
#include "tests/e2e/fixture.h"
#include "tests/e2e/stock_client.h"
#include "xml/reader.h"

namespace holdfast::test {
namespace {

using http::Json;

using Words = std::vector<std::string>;

constexpr int steps = 10;

class WithStockClient : public EndToEnd {
protected:
    static void SetUpTestSuite() { isolated = enter_private_network().has_value(); }

    void SetUp() override {
        if (!isolated) GTEST_SKIP() << "the stock client is run only in a network namespace, which is forbidden here";
    }

    // One task that ends at once but cannot upload, and three for two cards that checkpoint and then wait.
    void offer_queue() {
        project.edit_replies([this](const std::string& path, std::string& reply) {
            if (path != "/file_upload_handler" || uploads_work) return;
            reply = "<data_server_reply>\n<status>1</status>\n</data_server_reply>\n";
            ++refused_uploads;
        });
        project.add({.app = "quick", .command_line = "--quick-finish", .resource = "CPU"});
        // The fake CUDA driver lacks functions that the stock client asks for.
        project.add({.app = "long",
                     .command_line = gated("--card opencl --checkpoint-every 10"),
                     .tasks = 3,
                     .plan_class = "opencl_nvidia"});
    }

    bool queue_is_under_way() const {
        return client.eventually_has(2, "checkpoint") && eventually([&] { return refused_uploads > 0; });
    }

    void let_queue_finish() {
        uploads_work = true;
        open_gate();
    }

    // Gives the cards on which the tasks with a checkpoint began and resumed.
    std::map<std::string, Words> expect_queue_finished() {
        EXPECT_EQ(valid_results(steps), 4);
        std::map<std::string, Words> cards;
        std::map<std::string, std::vector<int>> starts;
        for (const AppEvent& event : client.events("start")) {
            starts[event.task].push_back(event.step);
            cards[event.task].push_back(event.card);
        }
        EXPECT_EQ(std::erase_if(starts, [](const auto& entry) { return entry.second == std::vector{0, steps}; }), 2U);
        for (const auto& [task, from] : starts) EXPECT_THAT(from, testing::ElementsAre(0)) << task;
        EXPECT_THAT(project.reports()["quick_0"].stderr_text, HasSubstr("called boinc_finish(0)"));
        std::erase_if(cards, [](const auto& entry) { return entry.second.size() != 2; });
        expect_one_host();
        return cards;
    }

    void expect_one_host() const {
        std::set<std::string> hosts;
        std::set<std::string> brands;
        std::int64_t last = -1;
        const Words requests = project.scheduler_requests();
        for (std::size_t at = 0; at < requests.size(); ++at) {
            const auto document = xml::Document::parse(requests[at], {.opaque = {"stderr_out"}}).value();
            const xml::Element request = document.root();
            hosts.insert(request.child("host_info").text("host_cpid"));
            brands.insert(request.text("client_brand"));
            if (at == 0) continue;  // its reply gives the host a number, and the count starts anew
            EXPECT_EQ(request.integer("hostid"), 1);
            EXPECT_GT(request.integer("rpc_seqno"), last);
            last = request.integer("rpc_seqno").value_or(0);
        }
        EXPECT_EQ(hosts.size(), 1U);
        EXPECT_EQ(brands.size(), 2U);
    }

    static inline bool isolated = false;
    std::atomic<bool> uploads_work = false;
    std::atomic<int> refused_uploads = 0;
};

TEST_F(WithStockClient, HoldfastFinishesTheQueueThatItBegan) {
    offer_queue();
    {
        const StockClient stock(client, {"--allow_multiple_clients", "--attach_project", project.url(), "account-key"});
        ASSERT_TRUE(queue_is_under_way());
        ASSERT_TRUE(eventually([&] {
            return exists(client.directory() / "slots/0/boinc_task_state.xml") +
                       exists(client.directory() / "slots/1/boinc_task_state.xml") +
                       exists(client.directory() / "slots/2/boinc_task_state.xml") ==
                   2;
        }));
        EXPECT_THAT(run(client.daemon_command()).err, HasSubstr("is already using"));
    }
    let_queue_finish();
    client.start();
    for (const auto& [task, cards] : expect_queue_finished()) EXPECT_EQ(cards[0], cards[1]) << task;
    EXPECT_THAT(client.log(), HasSubstr("Took over from BOINC, and now holding 1 project and 4 tasks"));
}

TEST_F(WithStockClient, FinishesTheQueueThatHoldfastBegan) {
    offer_queue();
    client.attach(project);
    ASSERT_TRUE(queue_is_under_way());
    ASSERT_EQ(client.stop(SIGTERM), 0);
    let_queue_finish();
    {
        const StockClient stock(client);
        EXPECT_THAT(run(client.daemon_command()).err, HasSubstr("is already using"));
        expect_queue_finished();
        EXPECT_TRUE(eventually([&] { return !contains(stock.boinccmd({"--get_tasks"}).out, "name:"); }));
        EXPECT_THAT(stock.log(), Not(testing::ContainsRegex("State file error|Can't (parse|handle|link)|discarding")));
    }
    client.start();
    EXPECT_THAT(client.cli({"tasks", "--json"}).out, Not(HasSubstr("long_")));
    EXPECT_THAT(client.cli({"status", "--json"}).out, HasSubstr(project.url()));
}

TEST_F(WithStockClient, HasNothingToSayAndLeavesTheCheckpointsAfterHoldfastWasKilled) {
    offer_queue();
    uploads_work = true;
    client.attach(project);
    ASSERT_TRUE(client.eventually_has(2, "checkpoint") && eventually([&] { return !project.reports().empty(); }));
    EXPECT_THAT(slurp(client.directory() / "client_state.xml"),
                AllOf(HasSubstr(project.url()), HasSubstr("<hostid>1<"), Not(HasSubstr("account-key"))));
    client.stop(SIGKILL);
    // Those who are not root cannot start it at all; see lock_out_stock_client.
    std::filesystem::remove(client.directory() / "lockfile");
    const std::size_t requests = project.scheduler_requests().size();
    spit(client.directory() / "slots/999/control", "");
    for (const Words& flags : {Words(), Words{"--allow_multiple_clients"}}) {
        const StockClient stock(client, flags);
        EXPECT_FALSE(exists(client.directory() / "slots/999"));
        EXPECT_THAT(stock.boinccmd({"--get_project_status"}).out, Not(HasSubstr(project.url())));
        EXPECT_THAT(stock.boinccmd({"--get_cc_status"}).out, testing::ContainsRegex("Network status[^G]*mode: never"));
    }
    EXPECT_EQ(project.scheduler_requests().size(), requests);
    let_queue_finish();
    client.start();
    EXPECT_EQ(client.cli({"update"}).status, 0);
    EXPECT_EQ(valid_results(steps), 4);
    const auto starts = client.events("start");
    EXPECT_EQ(std::count_if(starts.begin(), starts.end(), [](const AppEvent& event) { return event.step == steps; }),
              2);
    EXPECT_THAT(client.cli({"projects"}).out, Not(HasSubstr("invalid")));
}

TEST_F(WithStockClient, RunsOurApplicationsFromTheLocalProject) {
    const TempDir home;
    const std::vector<demo::Point> points = demo::sample_points(500);
    spit(home / "points.npy", demo::as_npy(points));
    std::string scanlines;
    for (int at = 0; at < 17 * 16; ++at) scanlines += static_cast<char>(at % 17 == 0 ? 0 : 100 + at * at % 23);
    spit(home / "in.png", png_file({16, 16, 8, 0}, scanlines));
    ASSERT_EQ(
        run({{program("holdfast-denoise"), "in.png", "alone.png", "--h", "10", "--backend", "cpu"}, {}, home.path()})
            .status,
        0);

    const Command server{{program("holdfast-project"), "--dir", home / "project"}};
    const Child serving(server);
    const http::JsonPeer peer{.socket = home / "project" / local::socket_name, .prefix = "/"};
    ASSERT_TRUE(eventually([&] { return peer.get("project").has_value(); }));
    for (const auto& [application, arguments] :
         std::map<std::string, Words>{{"denoise", {"in.png", "out.png", "--h", "10"}},
                                      {"lucas", {"9689"}},
                                      {"pairsum", {"points.npy", "out.npy", "--kernel", "wave", "--k", "10"}}}) {
        ASSERT_TRUE(peer.call("POST", "jobs",
                              Json::object({{"application", application},
                                            {"arguments", arguments},
                                            {"directory", home.path().native()},
                                            {"parts", 1},
                                            {"backend", "cpu"}})));
    }
    const auto jobs = [&] { return local::read_jobs(home / "project").value(); };
    const auto all_are = [&](const auto& wanted) {
        const std::vector<Json> all = jobs();
        return std::all_of(all.begin(), all.end(), [&](const Json& job) { return wanted(job["state"].text()); });
    };
    ASSERT_TRUE(eventually([&] { return all_are([](const std::string& state) { return state != "splitting"; }); }));

    const Json about = peer.get("project").value();
    const StockClient stock(client, {"--attach_project", about["url"].text(), about["account_key"].text()});
    ASSERT_TRUE(eventually([&] { return all_are([](const std::string& state) { return state == "done"; }); }));
    EXPECT_EQ(slurp(home / "out.png"), slurp(home / "alone.png"));
    EXPECT_THAT(jobs().at(1)["summary"].text(), HasSubstr("M9689 is prime"));
    const auto checked = demo::check_sums(points, slurp(home / "out.npy"));
    EXPECT_TRUE(checked) << checked.error().message;
}

}  // namespace
}  // namespace holdfast::test
