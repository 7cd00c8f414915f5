// Debian's boinccmd, through every command that it has, against a client whose GPU tasks are running.
#include <atomic>

#include "api/base/text.h"
#include "client/core/model/project.h"
#include "tests/e2e/fixture.h"
#include "tests/e2e/stock_client.h"
#include "tests/e2e/test_site.h"

namespace holdfast::test {
namespace {

using Words = std::vector<std::string>;
using testing::AllOf;
using testing::ContainsRegex;

class Boinccmd : public EndToEnd {
protected:
    Ended attempt(const Words& words) {
        used.insert(words.front());
        Command command{{stock_program("boinccmd"), "--host", fmt::format("127.0.0.1:{}", client.gui_rpc_port())},
                        {},
                        client.directory()};
        command.words.insert(command.words.end(), words.begin(), words.end());
        return run(command);
    }

    std::string ask(const Words& words) {
        const Ended ended = attempt(words);
        EXPECT_EQ(ended.status, 0) << join(words, " ") << ": " << ended.out << ended.err;
        return ended.out;
    }

    void expect_soon(const Words& words, const testing::Matcher<const std::string&>& wanted) {
        std::string out;
        (void)eventually([&] { return wanted.Matches(out = ask(words)); });
        EXPECT_THAT(out, wanted) << join(words, " ");
    }

    void log_in_and_attach() {
        EXPECT_THAT(ask({"--get_project_config", url}),
                    AllOf(HasSubstr("name: Test"), HasSubstr("min_passwd_length: 6")));
        EXPECT_THAT(ask({"--create_account", url, "new@example.org", "secret99", "New"}),
                    HasSubstr("account key: account-key"));
        EXPECT_THAT(ask({"--lookup_account", url, site_login, site_password}), HasSubstr("account key: account-key"));
        EXPECT_THAT(attempt({"--lookup_account", url, site_login, "wrong"}).out, HasSubstr("bad password"));
        ask({"--project_attach", url, "account-key"});
        EXPECT_THAT(attempt({"--project_attach", url, "account-key"}).err, HasSubstr("already attached"));
        ASSERT_TRUE(client.eventually_has(2, "start"));
    }

    void look_at_everything() {
        EXPECT_THAT(ask({"--client_version"}), HasSubstr("8.3.0"));
        expect_soon({"--get_tasks"}, AllOf(HasSubstr("EXECUTING"), HasSubstr("NVIDIA GPU (device 1: NVIDIA")));
        EXPECT_THAT(ask({"--get_state"}), AllOf(HasSubstr("name: app_3"), HasSubstr("plan class: cuda")));
        EXPECT_THAT(ask({"--get_simple_gui_info"}), HasSubstr("name: app_0"));
        EXPECT_THAT(ask({"--get_project_status"}),
                    AllOf(HasSubstr("user_name: Zoë & Co"), HasSubstr("results.php?userid=1&all=1")));
        EXPECT_THAT(ask({"--get_cc_status"}), HasSubstr("not suspended"));
        EXPECT_THAT(ask({"--get_host_info"}), HasSubstr("NVIDIA GPU"));
        EXPECT_THAT(ask({"--get_disk_usage"}), AllOf(HasSubstr(url), Not(HasSubstr("disk usage: 0.00MB"))));
        EXPECT_THAT(ask({"--get_daily_xfer_history"}), ContainsRegex("[1-9][0-9]* bytes downloaded"));
        EXPECT_THAT(ask({"--get_message_count"}), ContainsRegex("[1-9][0-9]"));
        EXPECT_THAT(ask({"--get_messages", "1"}), AllOf(HasSubstr("Attached to"), Not(HasSubstr("is starting in"))));
        expect_soon({"--get_notices"}, AllOf(HasSubstr("A new batch is out."), HasSubstr("&lt;driver&gt;")));
        EXPECT_THAT(slurp(client.directory() / "global_prefs.xml"), HasSubstr("<host_venue>home<"));
        EXPECT_THAT(slurp(client.directory() / ("statistics_" + folder() + ".xml")),
                    HasSubstr("<user_total_credit>1234"));
    }

    void change_settings() {
        spit(client.directory() / "projects" / folder() / "app_config.xml",
             "<app_config><app><name>app</name><max_concurrent>9</max_concurrent></app></app_config>");
        EXPECT_THAT(ask({"--get_app_config", url}), HasSubstr("<max_concurrent>9<"));
        client.set_options("<device_name>renamed</device_name>");
        ask({"--read_cc_config"});
        ask({"--set_host_info", "Rig One"});
        ask({"--run_benchmarks"});
        EXPECT_THAT(ask({"--get_host_info"}),
                    AllOf(HasSubstr("domain name: renamed"), Not(HasSubstr("FP OPS: 1000000000.0"))));
        const Path preferences = client.directory() / "global_prefs_override.xml";
        std::string text = slurp(preferences);
        spit(preferences, text.insert(text.rfind("</"), "<work_buf_min_days>0.75</work_buf_min_days>"));
        ask({"--read_global_prefs_override"});
        EXPECT_THAT(next_request(), AllOf(HasSubstr("Rig One"), HasSubstr("<work_buf_min_days>0.75"),
                                          HasSubstr("<disk_max_used_gb>20.0")));
        ask({"--reset_host_info"});
        EXPECT_THAT(next_request(), Not(HasSubstr("Rig One")));
        ask({"--set_proxy_settings", "127.0.0.1", "3128", "zoe", "pw", "", "80", "", "", "a.example"});
        EXPECT_THAT(ask({"--get_proxy_settings"}), AllOf(HasSubstr("3128"), HasSubstr("a.example")));
        EXPECT_NE(attempt({"--run_graphics_app", "0", "run"}).status, 0);
    }

    void steer_work() {
        for (const char* mode : {"--set_run_mode", "--set_gpu_mode"}) {
            ask({mode, "never", "3600"});
            expect_soon({"--get_tasks"}, Not(HasSubstr("EXECUTING")));
            ask({mode, "auto"});
            expect_soon({"--get_tasks"}, HasSubstr("EXECUTING"));
        }
        ask({"--set_network_mode", "never"});
        EXPECT_THAT(ask({"--get_cc_status"}), HasSubstr("suspended: user request"));
        ask({"--set_network_mode", "always"});
        const auto toggle = [&](const char* on, const char* off, const std::string& line) {
            ask({"--project", url, on});
            EXPECT_THAT(ask({"--get_project_status"}), HasSubstr(line + ": yes"));
            ask({"--project", url, off});
            EXPECT_THAT(ask({"--get_project_status"}), HasSubstr(line + ": no"));
        };
        toggle("suspend", "resume", "suspended via GUI");
        toggle("nomorework", "allowmorework", "don't request more work");
        toggle("detach_when_done", "dont_detach_when_done", "don't request more work");
        ask({"--task", url, "app_0", "suspend"});
        EXPECT_THAT(ask({"--get_tasks"}), HasSubstr("suspended via GUI: yes"));
        ask({"--task", url, "app_0", "resume"});
        ask({"--task", url, "app_3", "abort"});
        expect_soon({"--get_old_tasks"}, AllOf(HasSubstr("app_3"), HasSubstr("exit status: 203")));
    }

    void steer_transfers() {
        uploads_fail = true;
        open_gate();
        for (const char* name : {"app_0_out", "app_1_out", "app_2_out"}) {
            ASSERT_TRUE(client.eventually_logs(std::string("Could not upload ") + name));
        }
        EXPECT_THAT(ask({"--get_file_transfers"}), AllOf(HasSubstr("app_2_out"), HasSubstr("direction: upload")));
        uploads_fail = false;
        ask({"--file_transfer", url, "app_0_out", "abort"});
        ask({"--file_transfer", url, "app_1_out", "retry"});
        expect_soon({"--get_file_transfers"}, Not(HasSubstr("app_1_out")));
        ask({"--network_available"});
        EXPECT_EQ(valid_results(), 2);
        EXPECT_EQ(project.reports().at("app_0").exit_status, -187);
        EXPECT_THAT(slurp(client.directory() / ("job_log_" + folder() + ".txt")),
                    ContainsRegex(" ue 10.0+ ct .* nm app_1 et "));
    }

    void leave_and_join_a_manager() {
        ask({"--project", url, "reset"});
        ASSERT_TRUE(client.eventually_logs("has been reset"));
        ask({"--project", url, "detach"});
        expect_soon({"--get_project_status"}, Not(HasSubstr(url)));
        ask({"--acct_mgr", "attach", url + "manager/", site_login, site_password});
        EXPECT_THAT(ask({"--acct_mgr", "info"}), HasSubstr("Name: Steward"));
        EXPECT_THAT(ask({"--get_project_status"}),
                    AllOf(HasSubstr("attached via Account Manager: yes"), HasSubstr("resource share: 42")));
        EXPECT_THAT(ask({"--acct_mgr", "sync"}), Not(HasSubstr("error")));
        EXPECT_NE(attempt({"--project", url, "detach"}).status, 0);
        ask({"--acct_mgr", "detach"});
        EXPECT_THAT(ask({"--get_project_status"}), HasSubstr("attached via Account Manager: no"));
        ask({"--join_acct_mgr", url + "manager/", site_login, site_password});
        EXPECT_TRUE(exists(client.directory() / "acct_mgr_login.xml"));
        ask({"--quit_acct_mgr"});
        EXPECT_FALSE(exists(client.directory() / "acct_mgr_login.xml"));
    }

    std::string next_request() {
        const std::size_t before = project.scheduler_requests().size();
        ask({"--project", url, "update"});
        EXPECT_TRUE(eventually([&] { return project.scheduler_requests().size() > before; }));
        return project.scheduler_requests().back();
    }

    std::string folder() const { return directory_name(url); }

    std::string url = project.url();
    std::set<std::string> used;
    std::atomic<bool> uploads_fail = false;
};

TEST_F(Boinccmd, EveryCommandWorks) {
    project.add({.command_line = gated("--card init_data"), .tasks = 4});
    project.edit_replies([this, site = web_site(url)](const std::string& path, std::string& reply) {
        site(path, reply);
        if (uploads_fail && path == "/file_upload_handler") reply.clear();
    });
    client.start();
    ASSERT_NO_FATAL_FAILURE(log_in_and_attach());
    look_at_everything();
    change_settings();
    steer_work();
    ASSERT_NO_FATAL_FAILURE(steer_transfers());
    leave_and_join_a_manager();
    ask({"--quit"});
    ASSERT_TRUE(client.eventually_logs("Stopped"));
    EXPECT_EQ(client.stop(0), 0);

    const Ended help = run({{stock_program("boinccmd"), "--help"}});
    const std::string usage = help.out + help.err;
    std::set<std::string> listed;
    for (const std::string_view line : split(usage, '\n')) {
        if (line.starts_with(" --")) listed.emplace(split(line, ' ').at(1));
    }
    EXPECT_THAT(listed, AllOf(testing::Contains("--quit"), testing::IsSubsetOf(used)));
}

}  // namespace
}  // namespace holdfast::test
