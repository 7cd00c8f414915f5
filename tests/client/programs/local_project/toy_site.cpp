#include "tests/client/programs/local_project/toy_site.h"

#include <gtest/gtest.h>

#include <csignal>

#include "client/adapters/local_jobs/job_list.h"
#include "client/formats/protocol/crypto.h"
#include "client/formats/protocol/master_page.h"
#include "client/formats/protocol/scheduler.h"
#include "client/formats/protocol/upload_handler.h"

namespace holdfast::test {

using http::Json;

const char* const toy_application = R"sh(#!/bin/sh
set -e
word=$1 out=$2 dir=$4
if [ "$3" = --join ]; then
    cat "$dir"/results/*/out >"$out"
    echo "joined $out"
    exit
fi
[ "$word" != bad ] || { echo "holdfast: line 3: not a number" >&2; exit 1; }
[ "$word" != silent ] || exit 0
printf %s "$word" >"$dir/word"
[ "$word" != huge ] || truncate -s 64G "$dir/word"
{
    echo '<job_plan>'
    for i in $(seq "$6"); do
        echo "<unit><name>u$i</name><command_line>--part $i</command_line><fpops_estimate>1e9</fpops_estimate>"
        echo '<memory_bytes>1e6</memory_bytes><gpu_memory_bytes>1e6</gpu_memory_bytes><disk_bytes>1e6</disk_bytes>'
        echo '<input><file>word</file><open_name>in</open_name></input>'
        echo '<output><open_name>out</open_name><max_bytes>'"${TOY_BYTES:-100}"'</max_bytes></output></unit>'
    done
    echo '</job_plan>'
} >"$dir/plan.xml"
)sh";

ToySite::ToySite() {
    spit(temp / "bin/holdfast-project", slurp(program("holdfast-project")), 0755);
    spit(temp / "bin/holdfast-toy", toy_application, 0755);
    start();
    request.host = {.cross_project_id = std::string(32, 'a'), .platforms = {"x86_64-pc-linux-gnu"}, .cpus = 4};
    request.cpu.work = Seconds(1000);
}

void ToySite::start() {
    process.emplace(Command{{temp / "bin/holdfast-project", "--dir", directory}});
    EXPECT_TRUE(eventually([&] { return !process->running() || owner.get("project").has_value(); }));
    EXPECT_TRUE(process->running()) << process->err();
    const Json about = owner.get("project").value();
    request.project.url = url = about["url"].text();
    request.project.authenticator = about["account_key"].text();
}

void ToySite::kill() {
    process->signal(SIGKILL);
    process->wait();
}

std::int64_t ToySite::submit(const std::vector<std::string>& arguments, int parts) {
    const Json body = Json::object({{"environment", environment},
                                    {"application", "toy"},
                                    {"arguments", arguments},
                                    {"directory", temp.path().native()},
                                    {"parts", parts}});
    const std::int64_t id = owner.call("POST", "jobs", body).value()["id"].integer();
    EXPECT_TRUE(eventually([&] { return job(id)["state"].text() != "splitting"; }));
    return id;
}

Json ToySite::job(std::int64_t id) const {
    return local::read_jobs(directory, id).value().at(0);
}

Json ToySite::await(std::int64_t id, const std::string& state) const {
    EXPECT_TRUE(eventually([&] { return job(id)["state"].text() != "joining"; }));
    EXPECT_EQ(job(id)["state"].text(), state) << job(id).dump();
    return job(id);
}

http::Answer ToySite::post(const std::string& address, const std::string& body) const {
    return http::perform({.method = "POST", .url = address, .body = body}).value();
}

http::Answer ToySite::get(const std::string& address, const std::string& range) const {
    return http::perform({.url = address, .headers = {"Range: " + range}}).value();
}

SchedulerReply ToySite::contact() {
    const std::string scheduler = read_master_page(get(url).body).value().at(0);
    SchedulerReply reply =
        read_scheduler_reply(post(scheduler, write_scheduler_request(request)).body, request).value();
    EXPECT_EQ(reply.problems, std::vector<std::string>());
    request.project.host_id = reply.host_id.value_or(request.project.host_id);
    if (!reply.code_sign_key.empty()) request.project.code_sign_key = reply.code_sign_key;
    for (const FileSpec& spec : reply.files) files[spec.name] = spec;
    for (const OfferedTask& task : reply.tasks) request.held.push_back({task.spec.name});
    for (const std::string& name : reply.acknowledged) {
        std::erase_if(request.reported, [&](const ReportedTask& task) { return task.name == name; });
    }
    return reply;
}

FileSpec ToySite::output_of(const OfferedTask& task, const std::string& bytes) const {
    FileSpec output = file(task.spec.outputs.at(0).file_name);
    output.bytes = static_cast<double>(bytes.size());
    output.md5 = md5_hex(bytes);
    return output;
}

void ToySite::upload(const FileSpec& output, const std::string& bytes) const {
    const auto answer = post(output.upload_urls.at(0), write_upload_head(output, std::ssize(bytes), 0) + bytes);
    EXPECT_EQ(read_upload_reply(answer.body).verdict, UploadReply::Verdict::accepted) << answer.body;
}

void ToySite::report(const OfferedTask& task, const Outcome& outcome, const std::vector<FileSpec>& uploaded) {
    std::erase_if(request.held, [&](const HeldTask& held) { return held.name == task.spec.name; });
    request.reported.push_back(
        {.name = task.spec.name, .version = task.version, .outcome = outcome, .uploaded = uploaded});
}

void ToySite::complete(const OfferedTask& task, const std::string& bytes) {
    upload(output_of(task, bytes), bytes);
    report(task, {}, {output_of(task, bytes)});
}

}  // namespace holdfast::test
