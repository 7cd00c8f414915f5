// What we send, held against what the stock client sent in the same situation.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "api/base/text.h"
#include "client/formats/protocol/host_blocks.h"
#include "client/formats/protocol/scheduler.h"
#include "client/formats/protocol/stderr_out.h"
#include "client/formats/protocol/upload_handler.h"
#include "tests/support/places.h"
#include "xml/reader.h"

namespace holdfast {
namespace {

using testing::HasSubstr;
using testing::Not;

Card a5000() {
    Card card{.resource = "NVIDIA",
              .name = "NVIDIA RTX A5000",
              .memory_bytes = 25757220864,
              .peak_flops = 27770880000000,
              .driver_version = "580.65.06"};
    card.cuda = CudaInfo{0,
                         13000,
                         8,
                         6,
                         64,
                         1695000,
                         49152,
                         65536,
                         32,
                         2147483647,
                         1024,
                         {1024, 1024, 64},
                         {2147483647, 65535, 65535},
                         65536,
                         512,
                         true};
    card.opencl = OpenClInfo{
        .platform_version = "OpenCL 3.0 CUDA 13.0.0",
        .name = card.name,
        .vendor = "NVIDIA Corporation",
        .vendor_id = 4318,
        .device_version = "OpenCL 3.0 CUDA",
        .driver_version = card.driver_version,
        .extensions = "cl_khr_icd cl_khr_fp64 cl_khr_device_uuid cl_khr_pci_bus_info cl_nv_device_attribute_query",
        .single_fp_config = 63,
        .double_fp_config = 63,
        .execution_capabilities = 1,
        .global_memory_bytes = 25757220864,
        .local_memory_bytes = 49152,
        .clock_mhz = 1695,
        .compute_units = 64};
    return card;
}

// Each value of ours is in stock's element too, under the same name. Returns how many were compared.
int expect_within(xml::Element ours, xml::Element stock) {
    EXPECT_TRUE(stock) << ours.name();
    if (!ours.first_child()) {
        if (ours.real()) {
            EXPECT_EQ(ours.real(), stock.real()) << ours.name();
        } else {
            EXPECT_EQ(ours.text(), stock.text()) << ours.name();
        }
        return 1;
    }
    int compared = 0;
    for (const xml::Element child : ours.children()) compared += expect_within(child, stock.child(child.name()));
    return compared;
}

TEST(SchedulerRequest, AgreesWithStock) {
    const auto stock = xml::Document::parse(test::slurp(test::data_file("server/29-report-8.3.request.xml"))).value();
    const VersionKey key{"cards", "x86_64-pc-linux-gnu", 100, "cuda"};
    SchedulerRequest request;
    request.project = {.authenticator = "58b13e94ae6bd13018c430889e5ddd7c", .host_id = 1, .rpc_seqno = 2};
    request.project.code_sign_key = stock.root().text("code_sign_key");
    request.host.platforms = {"x86_64-pc-linux-gnu", "i686-pc-linux-gnu"};
    request.cpu = {Seconds(172800), 2};
    request.cards = {{a5000(), 1, {Seconds(86400), 1}}};
    request.versions = {{.key = key, .api_version = "7.20.5", .usage = {0.2, "NVIDIA", 1}, .flops = 10200000000}};
    request.reported = {{"new_b_0", key, {Seconds(0.010286), Seconds(2.026446)}, {.peak_disk_bytes = 16770}}};
    request.reported[0].uploaded = {{.name = "new_b_0_r1160902284_0",
                                     .upload_urls = {"http://127.0.0.1:8000/test_cgi/file_upload_handler"},
                                     .bytes = 200,
                                     .max_bytes = 100000,
                                     .md5 = "6768fe14d3489d99abe3a8691b6f5a38"}};
    const auto ours = xml::Document::parse(write_scheduler_request(request)).value();
    EXPECT_TRUE(ours.repairs().empty());

    for (const char* name : {"authenticator", "hostid", "rpc_seqno", "core_client_major_version", "core_client_release",
                             "work_req_seconds", "cpu_req_secs", "cpu_req_instances", "client_cap_plan_class",
                             "platform_name", "alt_platform", "app_versions"}) {
        expect_within(ours.root().child(name), stock.root().child(name));
    }
    EXPECT_EQ(expect_within(ours.root().child("coprocs"), stock.root().child("coprocs")), 48);
    for (const char* name : {"name", "final_cpu_time", "final_elapsed_time", "exit_status", "state", "plan_class",
                             "app_version_num", "final_peak_disk_usage", "file_info"}) {
        expect_within(ours.root().child("result").child(name), stock.root().child("result").child(name));
    }
    for (const char* name : {"code_sign_key", "other_results"}) {
        EXPECT_EQ(ours.root().child(name).outer(), stock.root().child(name).outer());
    }
    for (const xml::Element field : ours.root().child("host_info").children()) {
        EXPECT_TRUE(stock.root().child("host_info").child(field.name())) << field.name();
    }
    EXPECT_THAT(ours.root().text("client_brand"), testing::StartsWith("Holdfast "));
    EXPECT_FALSE(ours.root().child("cross_project_id"));
}

TEST(Addresses, ImplyHttpsExceptOnLoopback) {
    for (const std::string far : {"example.org", "127.example.org", "localhost.example.org", "localhost:1@example.org"})
        EXPECT_EQ(canonical_url(far).value(), "https://" + far + "/");
    for (const std::string near : {"localhost", "localhost:8000/a", "127.0.0.2:8000", "[::1]:8000"})
        EXPECT_EQ(canonical_url(near).value(), "http://" + near + "/");
    EXPECT_EQ(canonical_url("http://example.org").value(), "http://example.org/");
}

TEST(SchedulerRequest, ListsHeldTasksAsText) {
    const SchedulerRequest request{.versions = {{}, {.key = {.plan_class = "cuda"}}}, .held = {{"a</name>\n&", 1}}};
    EXPECT_THAT(write_scheduler_request(request),
                HasSubstr("<other_result>\n<name>a&lt;/name&gt;&#10;&amp;</name>\n<app_version>1</app_version>\n"
                          "<plan_class>cuda</plan_class>\n</other_result>\n"));
}

TEST(HostBlocks, OtherResourcesAreGenericAndDriverNumbersKeepTheirOrder) {
    Card pocl{.resource = "opencl_cpu", .opencl = OpenClInfo{}};
    Card late_driver = a5000();
    late_driver.driver_version = "535.104.05";
    const std::vector<CardGroup> cards{{pocl, 2, {Seconds(60), 2}}, {late_driver, 1}};
    xml::Writer out;
    write_coprocs(out, cards, WithRequests::yes);
    EXPECT_THAT(out.take(), HasSubstr("<coproc>\n<type>opencl_cpu</type>\n<count>2</count>\n<req_secs>60.000000<"));
    write_host_info(out, {}, cards, CoprocsInside::yes);
    EXPECT_THAT(out.take(), AllOf(HasSubstr("<drvVersion>53599<"), Not(HasSubstr("req_secs"))));
}

TEST(StderrOut, ForeignTextCannotEndIt) {
    const Outcome outcome{.message = "</message>",
                          .stderr_text = "1 < 2 ]]> </stderr_out><state>5</state>\x03\xFF",
                          .file_faults = {{"a<b", -161, ""}}};
    const std::string content = stderr_out_content(outcome);
    EXPECT_THAT(content, HasSubstr("1 < 2 ] ]> < /stderr_out><state>5</state>\uFFFD\uFFFD\n</stderr_txt>"));
    EXPECT_THAT(content, HasSubstr("<message>\n< /message>\n<file_xfer_error>\n<file_name>a&lt;b</file_name>\n"
                                   "<error_code>-161</error_code>"));
}

TEST(StderrOut, StaysUnderTheServersLimitAndKeepsBothEnds) {
    Outcome outcome{.message = std::string(70000, 'm'), .stderr_text = "first" + std::string(64000, '\xFF') + "last"};
    outcome.file_faults.assign(2000, {"name", -161, "absent"});
    const std::string content = stderr_out_content(outcome);
    EXPECT_LT(content.size(), 65535U);
    EXPECT_GT(content.size(), 60000U);
    EXPECT_THAT(content, AllOf(HasSubstr("first"), HasSubstr("last"), HasSubstr("left out")));
    EXPECT_EQ(valid_utf8(content), content);
}

TEST(UploadHead, AgreesWithStockFromTheFileOn) {
    const std::string stock = test::slurp(test::data_file("server/34-upload-resume.request.txt"));
    const auto document = xml::Document::parse(stock).value();
    const FileSpec file{
        .name = "resume_d_0_r2057845860_0",
        .max_bytes = 100000,
        .md5 = "1ce65ae688c5e9623d2d96eaabf43824",
        .upload_certificate = document.root().child("file_upload").child("file_info").text("xml_signature")};
    const std::size_t begin = stock.find("<file_upload>");
    std::string expected = stock.substr(begin, stock.find("<data>\n") + 7 - begin);
    expected.insert(expected.find("</xml_signature>"), "\n");  // stock trims the last line end; servers take either
    EXPECT_THAT(write_upload_head(file, 9000, 8000), testing::EndsWith("</core_client_release>\n" + expected));
    EXPECT_THAT(write_size_query("a"),
                testing::EndsWith("\n<get_file_size>a</get_file_size>\n</data_server_request>\n"));
}

}  // namespace
}  // namespace holdfast
