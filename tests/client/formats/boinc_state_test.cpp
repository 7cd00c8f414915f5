// The stock client's state files: a real one, that one changed, and what we write.
#include "client/formats/boinc_state/client_state.h"

#include <gmock/gmock.h>

#include "api/base/text.h"
#include "client/formats/boinc_state/side_files.h"
#include "tests/support/places.h"

namespace holdfast::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr const char* account_name = "account_127.0.0.1_8000_test.xml";

std::string captured(const std::string& name) {
    return slurp(data_file("stock_directory/" + name));
}

template <class Table>
auto& named(Table& table, std::string_view name) {
    for (auto& [id, record] : table) {
        if (record.spec.name == name) return record;
    }
    throw std::runtime_error(fmt::format("there is no {}", name));
}

class StockStateFiles : public testing::Test {
protected:
    // Replaces the first `from` that follows `after`.
    void edit(std::string_view after, std::string_view from, std::string_view to) {
        files.state.replace(files.state.find(from, files.state.find(after)), from.size(), to);
    }

    StockState read(const StockFiles& from) const {
        auto stock = read_stock_state(from, now);
        if (!stock) throw std::runtime_error(stock.error().message);
        return *stock;
    }

    StockFiles write(const StockState& stock) const { return write_stock_state(stock.state, stock.extras, now); }

    // What is read, and what is read after we have written it.
    std::vector<StockState> both() const { return {read(files), read(write(read(files)))}; }

    std::string refusal() const {
        const auto stock = read_stock_state(files, now);
        return stock ? "it was accepted" : stock.error().message;
    }

    Now now{MonoTime(Seconds(500)), from_unix_seconds(1798201000)};
    StockFiles files{captured("client_state.xml"), {{account_name, captured(account_name)}}};
};

TEST_F(StockStateFiles, GiveTheHostAndItsProject) {
    for (const StockState& stock : both()) {
        EXPECT_EQ(stock.state.client.cross_project_id, "129844bbbc17677f9f9dc3bc06318660");
        EXPECT_DOUBLE_EQ(stock.state.client.availability.active, 0.999977);
        EXPECT_EQ(stock.extras.venue, "home");
        ASSERT_EQ(stock.state.projects.size(), 1U);
        const Project& project = stock.state.projects.begin()->second;
        EXPECT_EQ(project.authenticator, "58b13e94ae6bd13018c430889e5ddd7c");
        EXPECT_EQ(project.host_id, 1);
        EXPECT_EQ(project.rpc_seqno + 1, 45);
        EXPECT_EQ(project.account.user_name, "Zoë Z");
        EXPECT_DOUBLE_EQ(project.account.host_credit, 194.298684);
        EXPECT_THAT(project.schedulers, ElementsAre("http://127.0.0.1:8000/test_cgi/cgi"));
        EXPECT_TRUE(project.code_sign_key.starts_with("1024\nd0aa") && project.code_sign_key.ends_with("10001\n."));
        EXPECT_FALSE(project.master_wanted || project.update_wanted || project.suspended);
        EXPECT_EQ(project.preferences.resource_share, 250);
        EXPECT_THAT(project.preferences.unwanted, ElementsAre("ATI"));
        EXPECT_EQ(project.preferences.specific, "\n<color_scheme>Desert Sands</color_scheme>\n");
        EXPECT_EQ(project.links.size(), 3U);
        EXPECT_EQ(project.totals.succeeded, 14);
        // 10.776108 credits a day are 53.9 MFLOPS, and a half-life of ten days sums 14.43 days of them.
        EXPECT_NEAR(project.recent_work, 53.88054e6 * 14.42695 * 86400, 1e9);
    }
}

TEST_F(StockStateFiles, GiveEveryTaskAsItStood) {
    for (const StockState& stock : both()) {
        const State& state = stock.state;
        EXPECT_EQ(state.tasks.size(), 7U);
        const Task& running = named(state.tasks, "gpu_a_0");
        EXPECT_TRUE(running.started && running.slot == 0 && running.stage == Stage::computing);
        EXPECT_DOUBLE_EQ(running.saved.elapsed.count(), 21.072811);
        EXPECT_DOUBLE_EQ(running.saved.fraction, 0.035);
        EXPECT_EQ(running.spec.command_line, "600 200");
        EXPECT_EQ(state.versions.at(running.version).spec.usage, (Usage{0.2, "NVIDIA", 1, 1073741824}));
        EXPECT_FALSE(named(state.tasks, "queue_a_0").slot);

        const Task& finished = named(state.tasks, "finished_a_0");
        EXPECT_TRUE(finished.stage == Stage::reporting && finished.outcome.value().succeeded());
        EXPECT_EQ(finished.outcome.value().stderr_text,
                  "starting at step 0; 1 < 2 & input is \"hello-finished_a\"\n12:14:54 (32052): called "
                  "boinc_finish(0)\n");
        const Outcome failed = named(state.tasks, "failed_b_0").outcome.value();
        EXPECT_TRUE(failed.state == ReportState::compute_error && failed.exit_status == 3);
        EXPECT_EQ(failed.message, "process exited with code 3 (0x3, -253)");

        const File& output = named(state.files, "finished_a_0_r2021426159_0");
        EXPECT_TRUE(output.state == FileState::uploaded && output.spec.md5 == "6768fe14d3489d99abe3a8691b6f5a38");
        EXPECT_TRUE(output.spec.upload_certificate.ends_with("45de382\n."));
        const File& table = named(state.files, "letters_table_1.txt");
        EXPECT_TRUE(table.state == FileState::present && table.signature_checked && table.spec.download_gzipped);
    }
}

TEST_F(StockStateFiles, GiveFlagsModesTheProxyAndAManagersWord) {
    edit("<project>", "<dont_use_dcf/>", R"(<suspended_via_gui/><dont_request_more_work/><detach_when_done/><ended/>
        <attached_via_acct_mgr/><ams_resource_share_new>7</ams_resource_share_new><no_rsc_ams>CPU</no_rsc_ams>
        <no_rsc_apps>intel_gpu</no_rsc_apps><trickle_up_url>http://t.example/</trickle_up_url>)");
    edit("<user_gpu_request>", "2", "3");
    edit("<user_run_request>", "2", "1");
    edit("</client_state>", "</client_state>",
         "<proxy_info><use_http_proxy/><http_server_name>gate</http_server_name>"
         "<http_user_passwd>a&lt;b</http_user_passwd></proxy_info></client_state>");
    for (const StockState& stock : both()) {
        const ClientRecord& client = stock.state.client;
        EXPECT_TRUE(client.computing.lasting == RunMode::always && client.gpus.lasting == RunMode::never);
        EXPECT_TRUE(client.proxy.use_http_proxy && client.proxy.http_user_passwd == "a<b");
        const Project& project = stock.state.projects.begin()->second;
        EXPECT_TRUE(project.suspended && project.no_new_work && project.detach_when_done && project.ended);
        EXPECT_EQ(project.preferences.resource_share, 7);
        EXPECT_EQ(project.management.own_share, 250);
        EXPECT_THAT(project.preferences.unwanted, ElementsAre("ATI", "CPU"));
        EXPECT_THAT(project.management.own_unwanted, ElementsAre("ATI"));
        EXPECT_THAT(project.without_apps, ElementsAre("intel_gpu"));
        EXPECT_THAT(project.trickle_urls, ElementsAre("http://t.example/"));
    }
}

TEST_F(StockStateFiles, GiveAPendingUploadAndAFailedDownload) {
    edit("<name>finished_a_0<", "<state>5", "<state>4");
    edit("<name>finished_a_0<", "<ready_to_report/>", "");
    edit("finished_a_0_r", "<status>0</status>\n    <uploaded/>", "<status>1</status>");
    edit("<name>queue_a_0<", "0</exit_status>\n    <state>2</state>",
         "-186</exit_status><state>1</state><ready_to_report/>");
    for (const StockState& stock : both()) {
        EXPECT_EQ(named(stock.state.tasks, "finished_a_0").stage, Stage::uploading);
        EXPECT_EQ(named(stock.state.files, "finished_a_0_r2021426159_0").state, FileState::to_upload);
        EXPECT_EQ(named(stock.state.tasks, "queue_a_0").outcome.value().state, ReportState::download_failed);
    }
}

TEST_F(StockStateFiles, GiveAnAnonymousPlatformsProgramsToTheUser) {
    edit("<project>", "<dont_use_dcf/>", "<anonymous_platform/>");
    edit("<app_version>", "letters_1.00_x86_64-pc-linux-gnu", "mine");
    edit("<name>queue_a_0<", "<version_num>100", "<version_num>99");
    for (const StockState& stock : both()) {
        EXPECT_TRUE(named(stock.state.files, "mine").own);
        const AppVersion& version = stock.state.versions.at(named(stock.state.tasks, "queue_a_0").version);
        EXPECT_TRUE(version.own && version.spec.key.number == 99);
    }
    EXPECT_THAT(write(read(files)).state, Not(HasSubstr("<name>mine<")));
}

TEST_F(StockStateFiles, PassOnWhatTheModelHasNoPlaceFor) {
    const std::string needs = "<sub_appname>fold</sub_appname>\n<coproc><type>ATI</type><count>1</count></coproc>";
    edit("<name>queue_a<", "</workunit>", needs + "</workunit>");
    edit("<app_version>", "</app_version>", "<needs_network/></app_version>");
    StockState stock = read(files);
    stock.extras.remainder = read_remainder_file(write_remainder_file(stock.extras.remainder));
    EXPECT_THAT(write(stock).state,
                AllOf(HasSubstr(needs + "\n</workunit>"), HasSubstr("<needs_network/>\n</app_version>"),
                      HasSubstr("<external_cpid>365fa106"), HasSubstr("<bwup>376227.859682<"),
                      HasSubstr("<p_calculated>1798199751.751318<")));
}

TEST_F(StockStateFiles, KeepForeignTextAsText) {
    edit("<name>queue_a<", "600 200", "--if 'a<b' </result>");
    edit("hello-finished_a", "hello", "</stderr_txt></result><result>");
    edit("<p_model>", "AMD", "<AMD");
    StockState stock = read(files);
    EXPECT_EQ(named(stock.state.tasks, "queue_a_0").spec.command_line, "--if 'a<b' </result>");
    EXPECT_THAT(named(stock.state.tasks, "finished_a_0").outcome.value().stderr_text,
                HasSubstr("</stderr_txt></result><result>-finished_a"));

    const std::string hostile = "]]></stderr_out></project_name></client_state> & <";
    stock.state.projects.begin()->second.name = hostile;
    named(stock.state.tasks, "failed_b_0").outcome.value().stderr_text = hostile;
    const State again = read(write(stock)).state;
    EXPECT_EQ(again.projects.begin()->second.name, hostile);
    EXPECT_EQ(again.tasks.size(), 7U);
}

TEST_F(StockStateFiles, DoNotAskForAnOutputThatWasNeverWritten) {
    StockState stock = read(files);
    Task& task = named(stock.state.tasks, "queue_a_0");
    task.outcome.emplace();
    task.stage = Stage::uploading;
    const State again = read(write(stock)).state;
    EXPECT_TRUE(named(again.files, "queue_a_0_r1834449684_0").spec.upload_urls.empty());
    EXPECT_FALSE(named(again.files, "queue_b_0_r2117535933_0").spec.upload_urls.empty());
}

TEST_F(StockStateFiles, AreNotSpoiltByWhatAProjectSentAmiss) {
    StockState stock = read(files);
    Task& task = stock.state.tasks.begin()->second;
    task.spec.outputs.push_back({"never_described"});
    VersionSpec& version = stock.state.versions.at(task.version).spec;
    version.files.push_back({"library", "./library"});
    version.file_prefix = "../up";
    EXPECT_EQ(read(write(stock)).state.tasks.size(), stock.state.tasks.size());
}

TEST_F(StockStateFiles, CannotMultiplyAWorkunit) {
    StockState stock = read(files);
    Task task = stock.state.tasks.begin()->second;
    stock.state.tasks.begin()->second.spec.command_line = std::string(std::size_t{1} << 20, 'x');
    for (int number = 1000; number < 1300; ++number) {
        task.id = TaskId{number};
        task.spec.name = std::to_string(number);
        stock.state.tasks[task.id] = task;
    }
    files = write(stock);
    EXPECT_THAT(refusal(), HasSubstr("the project's tasks come to more than 256 MiB"));
}

TEST_F(StockStateFiles, TakeAnAccountAloneForANewProject) {
    files.state.clear();
    const Project project = read(files).state.projects.begin()->second;
    EXPECT_TRUE(project.host_id == 0 && project.update_wanted && project.master_wanted);
    EXPECT_EQ(project.preferences.resource_share, 100);
}

TEST_F(StockStateFiles, AreRefusedWhenDamaged) {
    const StockFiles whole = files;
    const auto refusal_after = [&](std::string_view after, std::string_view from, std::string_view to) {
        files = whole;
        edit(after, from, to);
        return refusal();
    };
    EXPECT_THAT(refusal_after("<project>", "<rpc_seqno>45", "<rpc_seqno>4x"), HasSubstr("line 118: <rpc_seqno> is"));
    EXPECT_THAT(refusal_after("<result>", "</result>", ""), HasSubstr("client_state.xml is damaged at line"));
    EXPECT_THAT(refusal_after("<workunit>", "finished_a", "other"), HasSubstr("its workunit is missing"));
    EXPECT_THAT(refusal_after("<file>", "letters_1", "../../x"), HasSubstr("leads out of its directory"));
    EXPECT_THAT(refusal_after("<active_task>", "<slot>0", "<slot>-1"), HasSubstr("<slot> is \"-1\""));
    EXPECT_THAT(refusal_after("<app>", "letters", std::string(3, '\0')), HasSubstr("NUL"));
    for (const std::size_t size : {15U, 9000U, 28480U}) {
        files.state = whole.state.substr(0, size);
        EXPECT_EQ(refusal(), fmt::format("client_state.xml is cut off after {} bytes", size));
    }
    files = whole;
    files.accounts[account_name].resize(200);
    EXPECT_THAT(refusal(), HasSubstr("account_127.0.0.1_8000_test.xml is damaged"));
}

TEST(StockSideFiles, AreRead) {
    const SlotState slot = read_slot_state(captured("slots/0/boinc_task_state.xml")).value();
    EXPECT_TRUE(slot.task == "gpu_a_0" && slot.saved.elapsed == Seconds(21.072811));
    EXPECT_FALSE(read_slot_state(captured("slots/0/boinc_task_state.xml").substr(0, 200)));
    EXPECT_DOUBLE_EQ(read_statistics_file(captured("statistics_127.0.0.1_8000_test.xml")).at(0).user, 194.298684);
    EXPECT_EQ(read_traffic_file(captured("daily_xfer_history.xml")).at(0).up, 495311);
    const Trickle trickle = trickle_named("trickle_up_a_b_0_1798200000.sent").value();
    EXPECT_EQ(trickle.task, "a_b_0");
    EXPECT_EQ(trickle_file_name(trickle), "trickle_up_a_b_0_1798200000");
    EXPECT_FALSE(trickle_named("trickle_up_notes"));
}

}  // namespace
}  // namespace holdfast::test
