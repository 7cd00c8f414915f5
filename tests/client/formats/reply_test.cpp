// What servers send, read from real captures and from damaged copies of them.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "client/formats/protocol/crypto.h"
#include "client/formats/protocol/master_page.h"
#include "client/formats/protocol/scheduler.h"
#include "client/formats/protocol/upload_handler.h"
#include "tests/client/formats/samples.h"

namespace holdfast {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

SchedulerReply reply_of(const std::string& name, const SchedulerRequest& request = {}) {
    return read_scheduler_reply(capture(name + ".reply.xml"), request).value();
}

std::string project_key() {
    return reply_of("07-first-contact").code_sign_key;
}

TEST(MasterPage, FindsSchedulersInCommentsAndLinks) {
    EXPECT_THAT(read_master_page(capture("01-master.reply.html")).value(),
                ElementsAre("http://127.0.0.1:8000/test_cgi/cgi"));
    EXPECT_THAT(read_master_page("<link rel=icon href=x><link href=' http://a/?b&amp;c' rel='boinc_scheduler'/>"
                                 "<scheduler>\n http://d/ </scheduler><scheduler>cut")
                    .value(),
                ElementsAre("http://a/?b&c", "http://d/"));
    EXPECT_THAT(read_master_page("<html>Parked</html>").error().message, HasSubstr("names no scheduler"));
}

TEST(Crypto, ChecksARealServersSignature) {
    const std::string content = capture("letters_table_1.txt");
    const std::string signature = reply_of("09-cpu-work").files.at(1).signature;
    EXPECT_TRUE(check_signature(md5_hex(content), signature, project_key()));
    EXPECT_THAT(check_signature(md5_hex(content + "x"), signature, project_key()).error().message,
                HasSubstr("does not match"));
    EXPECT_THAT(check_signature(md5_hex(content), "", project_key()).error().message, HasSubstr("no signature"));
    EXPECT_THAT(check_signature(md5_hex(content), signature.substr(2), project_key()).error().message,
                HasSubstr("format"));
    EXPECT_FALSE(check_signature(md5_hex(content), signature, project_key().substr(0, 100)));
}

TEST(Crypto, SignsWithKeysOfItsOwn) {
    const KeyPair keys = generate_key_pair().value();
    Md5 md5;
    md5.update("a");
    md5.update("bc");
    const std::string digest = md5.finish();
    EXPECT_EQ(digest, "900150983cd24fb0d6963f7d28e17f72");
    const std::string signature = sign(digest, keys.private_key).value();
    EXPECT_TRUE(check_signature(digest, signature, keys.public_key));
    EXPECT_FALSE(check_signature(digest, signature, project_key()));
    EXPECT_EQ(keys.public_key.size(), project_key().size());
    EXPECT_FALSE(sign(digest, keys.public_key));
}

TEST(SchedulerReply, MergesWorkunitAndResult) {
    const SchedulerReply reply = reply_of("09-cpu-work");
    EXPECT_THAT(reply.problems, IsEmpty());
    EXPECT_EQ(reply.request_delay, Seconds(3));
    EXPECT_EQ(reply.account->user_name, "Zoë Z");
    ASSERT_EQ(reply.tasks.size(), 1U);
    const TaskSpec& task = reply.tasks[0].spec;
    EXPECT_EQ(task.name, "cpu_a_0");
    EXPECT_EQ(task.command_line, "1 200");
    EXPECT_EQ(unix_seconds(task.deadline), 1798804606);
    EXPECT_EQ(task.fpops_bound, 1e17);
    EXPECT_EQ(task.inputs.at(0).open_name, "in");
    EXPECT_EQ(task.outputs.at(0).file_name, "cpu_a_0_r897608465_0");
    EXPECT_EQ(reply.tasks[0].version, (VersionKey{"letters", "x86_64-pc-linux-gnu", 100, ""}));
    EXPECT_EQ(reply.versions.at(0).key, reply.tasks[0].version);
    EXPECT_EQ(reply.versions[0].app_title, "Letters");
    EXPECT_TRUE(reply.versions[0].files.at(0).main_program);

    ASSERT_EQ(reply.files.size(), 4U);
    EXPECT_TRUE(reply.files[0].executable);
    EXPECT_TRUE(reply.files[1].download_gzipped);
    EXPECT_THAT(reply.files[1].download_urls, ElementsAre(testing::EndsWith(".txt.gz")));
    EXPECT_THAT(reply.files[3].upload_urls, ElementsAre("http://127.0.0.1:8000/test_cgi/file_upload_handler"));
    EXPECT_THAT(reply.files[3].upload_certificate, testing::EndsWith("b5bf\n."));
}

TEST(SchedulerReply, AStrayByteLosesNoWork) {
    const std::string bytes = replaced(capture("09-cpu-work.reply.xml"), "1 200", "1 200 caf\xE9");
    const SchedulerReply reply = read_scheduler_reply(replaced(bytes, "<result>", "\xFF<result>"), {}).value();
    ASSERT_EQ(reply.tasks.size(), 1U);
    EXPECT_EQ(reply.tasks[0].spec.command_line, "1 200 caf\xE9");
}

TEST(SchedulerReply, ReadsCardsAndOrders) {
    const Usage usage = reply_of("11-cuda-work").versions.at(0).usage;
    EXPECT_EQ(usage.resource, "NVIDIA");
    EXPECT_EQ(usage.cards, 1);
    EXPECT_EQ(usage.card_memory_bytes, 1 << 30);
    EXPECT_EQ(reply_of("07-first-contact").host_id, 1);
    EXPECT_THAT(reply_of("10-report-ack").acknowledged, ElementsAre("cpu_a_0"));
    EXPECT_THAT(reply_of("16-sticky-delete").release_files, ElementsAre("sticky_a_in"));
    EXPECT_THAT(reply_of("17-abort").abort, ElementsAre("long_b_0"));
    EXPECT_THAT(reply_of("19-abort-if-not-started").abort_if_not_started, ElementsAre("long_c_0", "long_a_0"));
    EXPECT_THAT(reply_of("46-no-rsc-apps").without_apps, ElementsAre("ATI"));
    EXPECT_TRUE(reply_of("24-project-down").project_is_down);
}

TEST(SchedulerReply, AnErrorReplyLeavesTheAccountAlone) {
    const SchedulerReply reply = reply_of("23-wrong-key");
    EXPECT_FALSE(reply.account || reply.preferences || reply.host_id);
    EXPECT_EQ(reply.messages.at(0).text, "Invalid or missing account key.  To fix, remove and add this project.");
    EXPECT_TRUE(reply.messages[0].notice && reply.key_refused);
    EXPECT_FALSE(reply_of("24-project-down").key_refused || reply_of("07-first-contact").key_refused);
}

TEST(SchedulerReply, NamesASporadicApplication) {
    const std::string bytes = replaced(capture("09-cpu-work.reply.xml"), "</app>", "<sporadic/></app>");
    EXPECT_THAT(read_scheduler_reply(bytes, {}).value().problems, ElementsAre(HasSubstr("letters is a sporadic")));
}

TEST(SchedulerReply, PicksTheVenue) {
    const ProjectPreferences home = *reply_of("13-preferences-venue").preferences;
    EXPECT_EQ(home.resource_share, 250);
    EXPECT_THAT(home.unwanted, ElementsAre("ATI"));
    EXPECT_EQ(home.specific, "\n<color_scheme>Desert Sands</color_scheme>\n");
    const std::string elsewhere = replaced(capture("13-preferences-venue.reply.xml"), ">home<", ">work<");
    const ProjectPreferences general = *read_scheduler_reply(elsewhere, {})->preferences;
    EXPECT_EQ(general.resource_share, 100);
    EXPECT_THAT(general.unwanted, IsEmpty());
    EXPECT_THAT(general.specific, HasSubstr("Tahiti"));
}

TEST(SchedulerReply, TakesANewKeyOnlyIfTheOldOneSignedIt) {
    SchedulerRequest request;
    request.project.code_sign_key = project_key();
    const SchedulerReply signed_change = reply_of("25-key-change", request);
    EXPECT_TRUE(check_public_key(signed_change.code_sign_key));
    EXPECT_NE(signed_change.code_sign_key, project_key());

    request.project.code_sign_key = generate_key_pair()->public_key;
    for (const char* name : {"25-key-change", "07-first-contact"}) {
        const SchedulerReply reply = reply_of(name, request);
        EXPECT_THAT(reply.code_sign_key, IsEmpty());
        EXPECT_THAT(reply.problems, ElementsAre(HasSubstr("key was refused")));
    }
}

TEST(SchedulerReply, CutOffOrGarbledIsAnError) {
    const std::string whole = capture("09-cpu-work.reply.xml");
    for (std::size_t size = 0; size < whole.size() - 1; ++size) {
        ASSERT_FALSE(read_scheduler_reply(whole.substr(0, size), {})) << size;
    }
    EXPECT_THAT(read_scheduler_reply(whole.substr(0, 900), {}).error().message, HasSubstr("cut off"));
    EXPECT_THAT(read_scheduler_reply("<html>Sign in", {}).error().message, HasSubstr("<html>Sign in"));
    for (const char* lost : {"</workunit>", "<result>", "</nbytes>"}) {
        EXPECT_THAT(read_scheduler_reply(replaced(whole, lost, ""), {}).error().message, HasSubstr("garbled at line"));
    }
}

TEST(SchedulerReply, MarkupInAMessageCostsNothing) {
    const std::string text = "See <a href=x?a&b>this<br>now</b>";
    const std::string bytes =
        replaced(capture("09-cpu-work.reply.xml"), "<app>", "<message>" + text + "</message><app>");
    const SchedulerReply reply = read_scheduler_reply("<b>Warning</b>: PHP\n" + bytes, {}).value();
    EXPECT_EQ(reply.messages.at(0).text, text);
    EXPECT_EQ(reply.tasks.size(), 1U);
}

TEST(SchedulerReply, LeavesOutWhatMakesNoSenseAndSaysSo) {
    const std::string whole = capture("09-cpu-work.reply.xml");
    const SchedulerReply bad_size = read_scheduler_reply(replaced(whole, ">27216<", ">nan<"), {}).value();
    EXPECT_EQ(bad_size.files.size(), 3U);
    EXPECT_THAT(bad_size.problems, ElementsAre(HasSubstr("its <nbytes> is \"nan\"")));

    const std::string orphan = replaced(whole, "<wu_name>cpu_a<", "<wu_name>other<");
    EXPECT_THAT(read_scheduler_reply(orphan, {})->problems, ElementsAre(HasSubstr("lacks its workunit")));
    const SchedulerReply held = read_scheduler_reply(orphan, {.held = {{"cpu_a_0", 0}}}).value();
    EXPECT_THAT(held.problems, IsEmpty());
    EXPECT_EQ(unix_seconds(held.tasks.at(0).spec.deadline), 1798804606);
}

TEST(ServerBundle, ArrivesWithCompressedLibrariesAndUploadCertificates) {
    using testing::AllOf;
    using testing::Contains;
    using testing::Field;
    const SchedulerReply reply = reply_of("47-bundle-work");
    EXPECT_THAT(reply.problems, IsEmpty());
    EXPECT_EQ(reply.tasks.size(), 11U);
    ASSERT_EQ(reply.versions.size(), 4U);
    for (const VersionSpec& version : reply.versions) {
        EXPECT_EQ(version.usage.resource == resource::amd, version.key.plan_class == "holdfast_opencl_ati");
        EXPECT_THAT(version.files,
                    Contains(AllOf(Field(&FileRef::open_name, "libboinc_api.so.7"), Field(&FileRef::copy, true))));
    }
    for (const FileSpec& file : reply.files) {
        EXPECT_EQ(file.download_gzipped, !file.signature.empty()) << file.name;
        EXPECT_EQ(file.upload_urls.empty(), file.upload_certificate.empty()) << file.name;
    }
}

TEST(UploadReply, TellsTransientFromPermanent) {
    using Verdict = UploadReply::Verdict;
    EXPECT_EQ(read_upload_reply(capture("33-upload-size-partial.reply.xml")).file_size, 8000);
    EXPECT_EQ(read_upload_reply(capture("35-upload-transient.reply.xml")).verdict, Verdict::try_again);
    const std::string refusal = capture("36-upload-permanent.reply.xml");
    EXPECT_EQ(read_upload_reply(refusal).verdict, Verdict::refused);
    EXPECT_THAT(read_upload_reply(refusal).message, HasSubstr("invalid signature"));
    EXPECT_EQ(read_upload_reply(refusal.substr(0, 60)).verdict, Verdict::try_again);
    EXPECT_EQ(read_upload_reply("<status>0</status>").verdict, Verdict::try_again);
}

}  // namespace
}  // namespace holdfast
