// Documents that are too large, too deep, or made to multiply the work of reading them.
#include <gmock/gmock.h>

#include "client/formats/protocol/account_manager.h"
#include "client/formats/protocol/master_page.h"
#include "client/formats/protocol/notice_feeds.h"
#include "client/formats/protocol/scheduler.h"
#include "client/formats/settings/check.h"
#include "tests/limits/cap.h"

namespace holdfast::test {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

constexpr std::size_t mib = 1 << 20;

// "N tasks, N messages, N problems: THE FIRST", or the error.
std::string scheduler(std::size_t mebibytes, const std::string& inside) {
    const std::string bytes = "<scheduler_reply>" + inside + "</scheduler_reply>";
    return within_mib(mebibytes, [&] {
        const auto reply = read_scheduler_reply(bytes, {});
        if (!reply) return reply.error().message;
        return fmt::format("{} tasks, {} messages, {} problems: {}", reply->tasks.size(), reply->messages.size(),
                           reply->problems.size(), reply->problems.empty() ? "" : reply->problems.front());
    });
}

std::string manager(const std::string& inside) {
    return within_mib(64, [&] {
        const auto reply = read_manager_reply("<acct_mgr_reply>" + inside + "</acct_mgr_reply>");
        return reply ? fmt::format("{} messages", reply->messages.size()) : reply.error().message;
    });
}

// The last problem.
std::string settings(const std::string& name, const std::string& bytes) {
    EXPECT_LE(bytes.size(), largest_settings_file);
    return within_mib(96, [&] {
        const SettingsCheck check =
            check_settings(name, bytes, {{}, {std::string(60, 'a'), std::string(60, 'b')}}).value();
        return check.reading.problems.empty() ? "none" : check.reading.problems.back().message;
    });
}

constexpr std::string_view task =
    "<result><name>t{}</name><wu_name>w</wu_name><report_deadline>1</report_deadline></result>";

TEST(MemoryCap, StopsWorkThatNeedsMore) {
    if (!caps_are_set()) GTEST_SKIP() << "no cap is set under a sanitizer";
    const auto work = [] { return repeated("memory", 5 * mib).substr(0, 6); };
    EXPECT_EQ(within_mib(16, work), "threw std::bad_alloc");
    EXPECT_EQ(within_mib(64, work), "memory");
}

TEST(XmlLimits, SizeIsRefusedBeforeAnythingIsCopied) {
    const std::string bytes(256 * mib + 1, ' ');
    EXPECT_EQ(within_mib(1, [&] { return xml::Document::parse(bytes).error().message; }),
              "the document is larger than 256 MiB");
}

TEST(XmlLimits, UnfinishedMarkupIsReadInOnePass) {
    for (const char* piece : {"<!--", "<![CDATA[", "<a k='", "</a", "<?", "&#", "<m>x", "</b>", "\xA0"}) {
        const std::string bytes = "<a>" + repeated(piece, mib / std::string_view(piece).size());
        const auto read = [&] { return xml::Document::parse(bytes, {.opaque = {"m"}}) ? "read" : "refused"; };
        EXPECT_EQ(within_mib(96, read), "read") << piece;
    }
}

TEST(ReplyLimits, DepthAndTags) {
    EXPECT_THAT(scheduler(32, repeated("<a>", 50'000) + repeated("</a>", 50'000)),
                EndsWith("nested more than 64 deep"));
    EXPECT_EQ(scheduler(1, repeated("<a/>", 4'000'000)), "the scheduler's reply has more than 4000000 tags");
}

TEST(ReplyLimits, TasksCannotMultiplyAWorkunit) {
    const std::string workunit =
        "<workunit><name>w</name><command_line>" + std::string(mib, 'x') + "</command_line></workunit>";
    EXPECT_EQ(scheduler(128, workunit + numbered(task, 10'000)),
              "63 tasks, 0 messages, 101 problems: The task \"t63\" was left out because the reply's tasks come to "
              "more than 64 MiB.");
}

TEST(ReplyLimits, VersionsCannotMultiplyATitleOrTheSearchForTheNewest) {
    const std::string app =
        "<app><name>a</name><user_friendly_name>" + std::string(mib, 'x') + "</user_friendly_name></app>";
    const std::string versions =
        numbered("<app_version><app_name>a</app_name><version_num>{}</version_num></app_version>", 10'000);
    EXPECT_EQ(scheduler(96, app + versions + "<workunit><name>w</name><app_name>a</app_name></workunit>" +
                                numbered(task, 10'000)),
              "10000 tasks, 0 messages, 0 problems: ");
}

TEST(ReplyLimits, OnlySoMuchReachesTheLog) {
    EXPECT_THAT(scheduler(32, repeated("<message>m</message><result/>", 20'000)),
                HasSubstr("100 messages, 101 problems"));
    const std::string words = "x" + repeated("é", 20'000);
    const SchedulerReply reply =
        read_scheduler_reply(
            fmt::format("<scheduler_reply><message>{0}</message><project_name>{0}</project_name></scheduler_reply>",
                        words),
            {})
            .value();
    EXPECT_EQ(reply.messages.at(0).text, words.substr(0, 16383));
    EXPECT_EQ(reply.project_name, words.substr(0, 1023));
}

TEST(ReplyLimits, AnOversizedPartIsLeftOutAlone) {
    const std::string work = "<workunit><name>w</name></workunit>" + numbered(task, 1);
    const std::string filler(300'000, 'x');
    for (const auto& [part, cause] : std::initializer_list<std::pair<std::string, const char*>>{
             {"<project_preferences>" + filler + "</project_preferences>", "they are larger than 256 KiB."},
             {"<global_preferences>" + filler + "</global_preferences>", "they are larger than 256 KiB."},
             {"<file_info><name>" + filler + "</name></file_info>", "its name is longer than 1024 bytes."},
             {"<app_version><app_name>a</app_name><avg_ncpus>1e9</avg_ncpus></app_version>",
              "more than 65536 processors."}}) {
        EXPECT_THAT(scheduler(16, work + part), AllOf(HasSubstr("1 tasks, 0 messages, 1 problems"), EndsWith(cause)));
    }
}

TEST(ReplyLimits, AnAccountManager) {
    EXPECT_EQ(manager(repeated("<account></account>", 1001)), "the answer names more than 1000 projects");
    EXPECT_THAT(manager("<opaque>" + std::string(mib, 'x') + "</opaque>"), EndsWith("larger than 256 KiB"));
    EXPECT_EQ(manager(repeated("<message>m</message>", 10'000)), "100 messages");
}

TEST(ReplyLimits, AMasterPageAndAFeed) {
    for (const std::string& piece :
         {repeated("<scheduler>", 180) + "</scheduler>", std::string("<link boinc_scheduler")}) {
        const std::string page = repeated(piece, 4 * mib / piece.size());
        EXPECT_THAT(within_mib(8, [&] { return read_master_page(page).error().message; }),
                    HasSubstr("names no scheduler"));
    }
    const std::string item = "<item><description>" + std::string(20'000, 'x') + "</description></item>";
    EXPECT_EQ(within_mib(32,
                         [&] {
                             const auto notices =
                                 read_feed("<rss><channel>" + repeated(item, 200) + "</channel></rss>").value();
                             return fmt::format("{} of {}", notices.size(), notices.at(0).text.size());
                         }),
              "50 of 16384");
}

TEST(SettingsLimits, AFileFullOfMistakesGetsFiftySentences) {
    const std::string name(30, 'n');
    const std::string enough = "There are more problems than these.";
    EXPECT_EQ(settings("cc_config.xml", "<cc_config>" + numbered("<ncpus{}/>", 20'000)), enough);
    EXPECT_EQ(settings("app_config.xml", "<app_config>" + numbered("<app><name>" + name + "{}</name></app>", 10'000)),
              enough);
    EXPECT_EQ(
        settings("app_info.xml", "<app_info>" + numbered("<file><name>" + name + "{}</name></file>", 5000) +
                                     "<app_version><app_name>a</app_name>" +
                                     numbered("<file_ref><file_name>{}" + name + "</file_name></file_ref>", 5000) +
                                     "</app_version></app_info>"),
        enough);
}

TEST(SettingsLimits, FilesCannotMultiplyACommandLine) {
    EXPECT_EQ(
        settings("app_info.xml",
                 "<app_info><app><name>a</name></app><file><name>f</name></file><app_version><app_name>a</app_name>"
                 "<api_version>7.20.0</api_version><cmdline>" +
                     std::string(400'000, 'x') + "</cmdline>" +
                     repeated("<file_ref><file_name>f</file_name><main_program/></file_ref>", 10'000) +
                     "</app_version></app_info>"),
        "none");
}

}  // namespace
}  // namespace holdfast::test
