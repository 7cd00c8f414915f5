#include <gmock/gmock.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "api/base/text.h"
#include "client/adapters/local_jobs/applications.h"
#include "client/adapters/local_jobs/database.h"
#include "client/formats/protocol/crypto.h"
#include "client/formats/protocol/scheduler.h"
#include "client/formats/protocol/upload_handler.h"
#include "client/io/socket/listener.h"
#include "tests/client/programs/local_project/toy_site.h"

namespace holdfast::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using Verdict = UploadReply::Verdict;

class LocalProject : public testing::Test, public ToySite {
protected:
    int port() const { return static_cast<int>(parse_integer(split(split(url, ':').at(2), '/').at(0)).value()); }

    // Sends the head of a POST that announces so many bytes.
    Fd begin_post(const std::string& address, std::int64_t bytes) const {
        Fd peer(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
        const sockaddr_in site{.sin_family = AF_INET,
                               .sin_port = htons(static_cast<std::uint16_t>(port())),
                               .sin_addr = {htonl(INADDR_LOOPBACK)}};
        EXPECT_EQ(::connect(peer.get(), reinterpret_cast<const sockaddr*>(&site), sizeof site), 0);
        EXPECT_TRUE(write_all(peer, fmt::format("POST {} HTTP/1.1\r\nContent-Length: {}\r\n\r\n",
                                                address.substr(address.find("/holdfast/")), bytes)));
        return peer;
    }

    std::int64_t peak_kilobytes() const {
        const std::string status = slurp(fmt::format("/proc/{}/status", process->pid()));
        return std::stoll(status.substr(status.find("VmHWM:") + 6));
    }

    void add_cards(std::string_view resource, bool cuda) {
        Card card{.resource = Resource(resource), .memory_bytes = 1e9, .peak_flops = 1e13};
        card.opencl = OpenClInfo{.global_memory_bytes = 1'000'000'000};
        if (cuda) card.cuda = CudaInfo{.version = 13000, .major = 8};
        request.cards.push_back({card, 1, {Seconds(1000), 1}});
    }
};

TEST_F(LocalProject, RunsAJobFromSplitToOutput) {
    const std::int64_t id = submit({"hello", "out.txt"}, 3);
    const SchedulerReply reply = contact();
    ASSERT_THAT(reply.tasks, SizeIs(2));
    const VersionSpec& version = reply.versions.at(0);
    EXPECT_EQ(version.command_line, "--backend cpu");
    EXPECT_EQ(version.api_version, "7.20.5");
    EXPECT_EQ(version.usage.cpus, 4);
    const FileSpec program_file = file(version.files.at(0).file_name);
    const std::string program_bytes = get(program_file.download_urls.at(0)).body;
    EXPECT_EQ(program_bytes, toy_application);
    EXPECT_TRUE(check_signature(md5_hex(program_bytes), program_file.signature, reply.code_sign_key));
    const TaskSpec& spec = reply.tasks[1].spec;
    EXPECT_EQ(spec.command_line, "--part 2");
    EXPECT_TRUE(spec.report_immediately);
    EXPECT_EQ(get(file(spec.inputs.at(0).file_name).download_urls.at(0)).body, "hello");
    EXPECT_EQ(file(spec.inputs.at(0).file_name).md5, md5_hex("hello"));
    const SchedulerReply second = contact();
    EXPECT_THAT(second.tasks, IsEmpty());
    EXPECT_EQ(second.code_sign_key, "");

    complete(reply.tasks[1], "two ");
    complete(reply.tasks[0], "one ");
    const OfferedTask last = contact().tasks.at(0);
    EXPECT_EQ(job(id)["units_done"].integer(), 2);
    EXPECT_FALSE(std::filesystem::exists(temp / "out.txt"));
    complete(last, "three");
    contact();
    EXPECT_EQ(await(id, "done")["summary"].text(), "joined out.txt\n");
    EXPECT_EQ(slurp(temp / "out.txt"), "one two three");
    EXPECT_TRUE(eventually([&] { return is_empty(directory / "jobs") && is_empty(directory / "applications"); }));
}

TEST_F(LocalProject, OffersEachKindOfCardItsOwnVersion) {
    add_cards(resource::nvidia, true);
    for (const auto resource : {resource::amd, resource::intel, resource::opencl_cpu}) add_cards(resource, false);
    submit({"w", "o"}, 4);
    std::vector<std::string> versions;
    for (const VersionSpec& version : contact().versions) {
        versions.push_back(
            fmt::format("{} {} {}", version.usage.resource, version.key.plan_class, version.command_line));
    }
    EXPECT_THAT(versions, ElementsAre(local::check_backend("cuda") ? "NVIDIA cuda --backend cuda"
                                                                   : "NVIDIA opencl_nvidia --backend opencl",
                                      "ATI opencl_ati --backend opencl", "intel_gpu opencl_intel_gpu --backend opencl",
                                      "opencl_cpu opencl_cpu --backend opencl"));
}

TEST_F(LocalProject, WantsItsKeyAndAWholeRequest) {
    submit({"w", "o"}, 1);
    const std::string key = std::exchange(request.project.authenticator, "wrong");
    const SchedulerReply refused = contact();
    EXPECT_THAT(refused.tasks, IsEmpty());
    EXPECT_THAT(refused.messages.at(0).text, HasSubstr("account key"));
    request.project.authenticator = key;
    const OfferedTask task = contact().tasks.at(0);

    const std::string whole = write_scheduler_request(request);
    EXPECT_THAT(post(url + "scheduler", whole.substr(0, whole.find("<other_results>"))).body, HasSubstr("not a whole"));
    const SchedulerReply after = contact();
    EXPECT_THAT(after.tasks, IsEmpty());
    EXPECT_THAT(after.abort, IsEmpty());
    EXPECT_EQ(get(url + std::string(32, '0') + "/inputs/1/0").status, 404);
    EXPECT_EQ(get(file(task.spec.inputs.at(0).file_name).download_urls.at(0)).status, 200);
}

TEST_F(LocalProject, ListensOnLoopbackOnly) {
    const std::string sockets = slurp(fmt::format("/proc/{}/net/tcp", process->pid()));
    EXPECT_THAT(sockets, HasSubstr(fmt::format(" 0100007F:{:04X} 00000000:0000 0A", port())));
}

TEST_F(LocalProject, DownloadsResume) {
    submit({"0123456789", "o"}, 1);
    const std::string address = file(contact().tasks.at(0).spec.inputs.at(0).file_name).download_urls.at(0);
    const http::Answer rest = get(address, "bytes=7-");
    EXPECT_EQ(rest.status, 206);
    EXPECT_EQ(rest.body, "789");
    EXPECT_THAT(rest.headers, HasSubstr("Content-Range: bytes 7-9/10"));
    EXPECT_EQ(get(address, "bytes=2-4").body, "234");
    EXPECT_EQ(get(address, "bytes=10-").status, 416);
    EXPECT_EQ(get(address, "bytes=x").body, "0123456789");
}

TEST_F(LocalProject, UploadsResumeAndKeepToTheirLimits) {
    const std::int64_t id = submit({"w", "out"}, 1);
    const OfferedTask task = contact().tasks.at(0);
    const std::string bytes("<data>\n\0abc", 11);
    const FileSpec output = output_of(task, bytes);
    const auto send = [&](const std::string& body) {
        return read_upload_reply(post(output.upload_urls.at(0), body).body);
    };
    EXPECT_EQ(send(write_upload_head(output, 101, 0) + std::string(101, 'x')).verdict, Verdict::refused);
    EXPECT_EQ(send(write_upload_head(output, 11, 4) + bytes.substr(4)).verdict, Verdict::try_again);
    EXPECT_EQ(send("nonsense").verdict, Verdict::try_again);
    send(write_upload_head({.name = "../../stray"}, 1, 0) + "x");
    EXPECT_FALSE(std::filesystem::exists(directory / "jobs/stray"));

    EXPECT_EQ(send(write_upload_head(output, 11, 0) + bytes.substr(0, 8)).verdict, Verdict::try_again);
    kill();
    start();
    EXPECT_EQ(send(write_size_query(output.name)).file_size, 8);
    EXPECT_EQ(send(write_upload_head(output, 11, 8) + bytes.substr(8)).verdict, Verdict::accepted);
    report(task, {}, {output});
    contact();
    await(id, "done");
    EXPECT_EQ(slurp(temp / "out"), bytes);
}

TEST_F(LocalProject, RefusesAWrongSecretAtTheHeaders) {
    const Fd peer = begin_post(url + std::string(32, '0') + "/file_upload_handler", 2'000'000'000);
    EXPECT_THAT(read_all(peer).value(), testing::StartsWith("HTTP/1.1 404"));
}

TEST_F(LocalProject, HoldsNeitherAnUploadNorAStrangersRequestInMemory) {
    constexpr std::int64_t blocks = 128;
    const std::string block(1 << 20, 'x');
    const auto send = [&](const std::string& address, const std::string& head) {
        const Fd peer = begin_post(address, std::ssize(head) + blocks * std::ssize(block));
        EXPECT_TRUE(write_all(peer, head));
        for (int i = 0; i < blocks; ++i) EXPECT_TRUE(write_all(peer, block));
        return read_all(peer).value();
    };
    environment = {"TOY_BYTES=1e12"};
    submit({"w", "out"}, 1);
    const FileSpec output = output_of(contact().tasks.at(0), "");
    const std::int64_t before = peak_kilobytes();
    EXPECT_THAT(send(output.upload_urls.at(0), write_upload_head(output, blocks << 20, 0)), HasSubstr("<status>0<"));
    EXPECT_EQ(file_size(directory / "jobs/1/uploads" / output.name), blocks << 20);
    EXPECT_THAT(send(url + "scheduler", "<scheduler_request>"), HasSubstr("Invalid or missing account key"));
    EXPECT_LT(peak_kilobytes() - before, 12'000);
}

TEST_F(LocalProject, OnlyItsOwnRepliesCanSetAnEnvironmentAndOnlyHoldfastGetsOne) {
    environment = {"A= <1>\n", "B="};
    for (int i = 0; i < 3; ++i) submit({"w", "out"}, 1);
    EXPECT_EQ(std::filesystem::status(directory / "jobs/1/environment").permissions(), std::filesystem::perms(0600));
    const TaskSpec own = contact().tasks.at(0).spec;
    EXPECT_EQ(own.environment, environment);
    EXPECT_TRUE(own.own_job);

    request.held.clear();
    request.project.url = "https://a.example/holdfast/";
    const TaskSpec foreign = contact().tasks.at(0).spec;
    EXPECT_THAT(foreign.environment, IsEmpty());
    EXPECT_FALSE(foreign.own_job);

    request.held.clear();
    std::string stock = write_scheduler_request(request);
    stock.replace(stock.find(">Holdfast") + 1, 8, "BOINC");
    EXPECT_THAT(post(url + "scheduler", stock).body,
                AllOf(HasSubstr("<workunit>"), testing::Not(HasSubstr("variable"))));
}

TEST_F(LocalProject, HashingAHugeInputHoldsUpNoOtherJob) {
    const std::vector<std::string> arguments{"huge", "out"};
    ASSERT_TRUE(owner.call("POST", "jobs",
                           http::Json::object({{"application", "toy"}, {"arguments", arguments}, {"directory", "/"}})));
    const std::int64_t id = submit({"w", "out"}, 1);
    complete(contact().tasks.at(0), "small");
    contact();
    await(id, "done");
    EXPECT_EQ(job(1)["state"].text(), "splitting");
}

TEST_F(LocalProject, AKillLosesNeitherPortKeysJobsNorResults) {
    const std::int64_t id = submit({"w", "out"}, 2);
    const SchedulerReply first = contact();
    complete(first.tasks.at(0), "a");
    const auto reported = request.reported;
    contact();
    const std::string former_url = url;
    kill();
    start();
    EXPECT_EQ(url, former_url);

    request.reported = reported;  // as if the acknowledgement had been lost
    request.project.code_sign_key.clear();
    const SchedulerReply again = contact();
    EXPECT_EQ(again.code_sign_key, first.code_sign_key);
    EXPECT_THAT(again.acknowledged, SizeIs(1));
    EXPECT_THAT(again.tasks, IsEmpty());
    EXPECT_EQ(job(id)["units_done"].integer(), 1);
    complete(first.tasks.at(1), "b");
    contact();
    await(id, "done");
    EXPECT_EQ(slurp(temp / "out"), "ab");
}

TEST_F(LocalProject, MovesIfItsPortIsTaken) {
    const int former = port();
    const std::string former_key = request.project.authenticator;
    kill();
    const Fd squatter = listen_loopback(former).value();
    start();
    EXPECT_NE(port(), former);
    EXPECT_NE(request.project.authenticator, former_key);
    EXPECT_THAT(contact().messages, IsEmpty());
}

TEST_F(LocalProject, LostTasksAreSentAgainWithoutCountingAsTries) {
    const std::int64_t id = submit({"w", "o"}, 1);
    for (int i = 0; i < 5; ++i) {
        EXPECT_EQ(contact().tasks.at(0).spec.workunit, "toy-1_u1");
        request.held.clear();
        request.project.host_id = 0;
    }
    EXPECT_EQ(job(id)["state"].text(), "computing");
}

TEST_F(LocalProject, AUnitThatKeepsFailingFailsTheJobInTheApplicationsWords) {
    const std::int64_t id = submit({"w", "out"}, 2);
    const std::vector<OfferedTask> tasks = contact().tasks;
    const Outcome failure{.state = ReportState::compute_error, .exit_status = 7, .stderr_text = "1 < 2 & <b>no luck\n"};
    OfferedTask failing = tasks.at(0);
    for (int tries = 1; tries < 3; ++tries) {
        report(failing, failure);
        failing = contact().tasks.at(0);
        EXPECT_EQ(failing.spec.workunit, "toy-1_u1");
    }
    report(failing, failure);
    const SchedulerReply last = contact();
    EXPECT_THAT(last.tasks, IsEmpty());
    EXPECT_THAT(last.abort, ElementsAre(tasks.at(1).spec.name));
    EXPECT_THAT(await(id, "failed")["error"].text(),
                AllOf(HasSubstr("u1 failed 3 times"), HasSubstr("status 7"), HasSubstr("1 < 2 & <b>no luck")));
    EXPECT_FALSE(std::filesystem::exists(temp / "out"));
}

TEST_F(LocalProject, ASuccessWithAMissingOrDamagedOutputIsComputedAgain) {
    const std::int64_t id = submit({"w", "out"}, 1);
    OfferedTask task = contact().tasks.at(0);
    report(task, {}, {output_of(task, "good")});
    task = contact().tasks.at(0);
    upload(output_of(task, "good"), "evil");
    report(task, {}, {output_of(task, "good")});
    complete(contact().tasks.at(0), "good");
    contact();
    await(id, "done");
    EXPECT_EQ(slurp(temp / "out"), "good");
}

TEST_F(LocalProject, TheFirstOfTwoCopiesWinsAndTheOtherIsAborted) {
    const std::int64_t id = submit({"w", "out"}, 1);
    const OfferedTask slow = contact().tasks.at(0);
    add_cards(resource::amd, false);
    complete(contact().tasks.at(0), "fast");
    EXPECT_THAT(contact().abort, ElementsAre(slow.spec.name));
    await(id, "done");
    EXPECT_EQ(slurp(temp / "out"), "fast");
}

TEST_F(LocalProject, AChangedProgramIsANewVersionAndOldJobsKeepTheirs) {
    submit({"w", "o"}, 1);
    spit(temp / "bin/holdfast-toy", std::string(toy_application) + "# newer\n", 0755);
    submit({"w", "o"}, 1);
    submit({"w", "o"}, 1);
    const SchedulerReply reply = contact();
    EXPECT_EQ(reply.tasks.at(0).version.number, 100);
    EXPECT_EQ(reply.tasks.at(1).version.number, 101);
    EXPECT_EQ(get(file(reply.versions.at(0).files.at(0).file_name).download_urls.at(0)).body, toy_application);
    complete(reply.tasks[0], "");
    EXPECT_EQ(contact().tasks.at(0).version.number, 101);
}

TEST_F(LocalProject, ASplitThatFailsSaysWhy) {
    EXPECT_EQ(await(submit({"bad", "o"}, 1), "failed")["error"].text(), "line 3: not a number");
    EXPECT_THAT(await(submit({"silent", "o"}, 1), "failed")["error"].text(), HasSubstr("wrote no plan"));
    for (const char* name : {"project", "../bin/holdfast-toy", "absent"}) {
        const auto refused = owner.call("POST", "jobs", http::Json::object({{"application", name}}));
        EXPECT_THAT(refused.error().message, HasSubstr("it has toy"));
    }
}

TEST_F(LocalProject, AJoinThatFailsKeepsTheResults) {
    const std::int64_t id = submit({"w", "later/out"}, 1);
    complete(contact().tasks.at(0), "dear");
    contact();
    EXPECT_THAT(await(id, "unjoined")["error"].text(), HasSubstr("later/out"));
    kill();
    start();
    std::filesystem::create_directory(temp / "later");
    ASSERT_TRUE(owner.call("POST", "jobs/1/join"));
    await(id, "done");
    EXPECT_EQ(slurp(temp / "later/out"), "dear");
}

TEST_F(LocalProject, AbortingAJobAbortsItsTasks) {
    const std::int64_t id = submit({"w", "o"}, 3);
    contact();
    ASSERT_TRUE(owner.call("POST", "jobs/1/abort"));
    EXPECT_THAT(contact().abort, SizeIs(2));
    await(id, "aborted");
    EXPECT_TRUE(is_empty(directory / "jobs"));
    EXPECT_THAT(owner.call("POST", "jobs/1/abort").error().message, HasSubstr("over already"));
}

TEST_F(LocalProject, RefusesASecondOneAndALaterFormat) {
    const Command second{{program("holdfast-project"), "--dir", directory}};
    EXPECT_THAT(run(second).err, HasSubstr("another local project"));
    kill();
    local::Database::open(directory / "project.db", local::Database::Access::write)
        .value()
        .script("PRAGMA user_version = 99");
    EXPECT_THAT(run(second).err, HasSubstr("later Holdfast"));
}

}  // namespace
}  // namespace holdfast::test
