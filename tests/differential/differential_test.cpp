// Holdfast and Debian's stock client go through one story, and all that they send is compared, element by element.
// What may differ on purpose is read from the table on the protocol page.
#include <gmock/gmock.h>

#include <future>

#include "api/base/text.h"
#include "tests/differential/messages.h"
#include "tests/differential/story.h"
#include "tests/e2e/stock_client.h"

namespace holdfast::test {
namespace {

using Kind = Difference::Kind;
using Messages = std::map<std::string, std::string>;
using Names = std::set<std::string>;

// Measured or drawn by each client. One must not be zero or empty where the other is not.
const Names& measured() {
    static const Names names{"host_cpid",
                             "previous_host_cpid",
                             "code_sign_key",
                             "client_pid",
                             "pid",
                             "seqno",
                             "msg/body",
                             "stderr_out",
                             "d_free",
                             "d_allowed",
                             "d_boinc",
                             "d_boinc_used_total",
                             "disk_usage",
                             "final_peak_disk_usage",
                             "up",
                             "down",
                             "when",
                             "day",
                             "bwup",
                             "bwdown",
                             "avg_up",
                             "avg_down",
                             "avg_time_up",
                             "avg_time_down",
                             "now",
                             "time",
                             "rec_time",
                             "client_start_time",
                             "total_start_time",
                             "received_time",
                             "completed_time",
                             "create_time",
                             "arrival_time",
                             "last_rpc_time",
                             "first_request_time",
                             "num_retries",
                             "time_so_far",
                             "fraction_done",
                             "elapsed_time",
                             "current_cpu_time",
                             "final_cpu_time",
                             "final_elapsed_time",
                             "cpu_time",
                             "cpu_ec",
                             "gpu_time",
                             "gpu_ec",
                             "working_set_size",
                             "working_set_size_smoothed",
                             "time_remaining",
                             "estimated_cpu_time_remaining"};
    return names;
}

// These depend on the moment at which a message is made, down to whether they are there.
const Names& fleeting() {
    static const Names names{"on_frac",
                             "active_frac",
                             "gpu_active_frac",
                             "cpu_and_network_available_frac",
                             "total_duration",
                             "total_active_duration",
                             "total_gpu_active_duration",
                             "session_active_duration",
                             "session_gpu_active_duration",
                             "rec",
                             "sched_priority",
                             "min_rpc_time",
                             "rsc_backoff_time/value",
                             "rsc_backoff_interval/value",
                             "sched_req_no_work",
                             "slot",
                             "other_result/app_version",
                             "checkpoint_cpu_time",
                             "progress_rate",
                             "final_peak_working_set_size",
                             "final_peak_swap_size",
                             "next_request_time",
                             "last_bytes_xferred",
                             "file_xfer",
                             "upload_backoff",
                             "project_backoff",
                             "not_started_dur",
                             "in_progress_dur",
                             "d_boinc_used_project"};
    return names;
}

// The table's first column names the elements, and its second says how they differ.
class Intended {
public:
    Intended() {
        const std::string page = slurp(data_file("../../docs/reference/protocols.md"));
        const std::size_t begin = page.find("## Differences from the stock client");
        for (const std::string_view line :
             split(std::string_view(page).substr(begin, page.find("\n## ", begin) - begin), '\n')) {
            if (!line.starts_with("| `")) continue;
            const auto cells = split(line, '|');
            const std::string_view how = trim(cells.at(2));
            const auto pieces = split(cells.at(1), '`');
            Names& names = names_[how == "Left out" ? Kind::missing : how == "Added" ? Kind::extra : Kind::value];
            for (std::size_t at = 1; at < pieces.size(); at += 2) names.emplace(pieces[at]);
        }
    }

    const Names& of(Kind kind) const { return names_.at(kind); }

private:
    std::map<Kind, Names> names_;
};

std::map<std::string, Elements> captures_of_8_3() {
    std::map<std::string, Elements> all{{"report", elements_of(slurp(data_file("server/29-report-8.3.request.xml")))}};
    for (const auto& file : std::filesystem::directory_iterator(data_file("stock_8.3"))) {
        if (file.path().extension() == ".xml") all[file.path().stem()] = elements_of(slurp(file.path()));
    }
    return all;
}

Elements unlabelled(const Elements& elements) {
    Elements plain;
    for (const auto& [path, value] : elements) plain[without_labels(path)];
    return plain;
}

// "parent/child", whatever message it is in.
std::string place_of(const std::string& path) {
    const std::string plain = without_labels(path);
    return plain.substr(plain.rfind('/', plain.rfind('/') - 1) + 1);
}

bool is_blank(const std::string& value) {
    return value.empty() || value == "0" || value == "-0";
}

class Comparison {
public:
    Comparison() {
        for (const auto& [name, elements] : captures_) {
            for (const auto& [path, value] : elements) in_8_3_.insert(place_of(path));
        }
    }

    std::vector<std::string> unintended(const Messages& stock, const Messages& ours) {
        std::vector<std::string> lines;
        for (const auto& [name, text] : stock) {
            const Elements theirs = elements_of(text);
            const Elements own = elements_of(ours.at(name));
            for (const Difference& difference : differences(theirs, own)) {
                const bool too_early = name.starts_with("first ") && is_among(difference.path, unknown_at_first);
                if (!too_early && !is_explained(difference)) lines.push_back(describe(name, difference));
            }
            if (!captures_.contains(name)) continue;
            // A capture is of another story, so it can only show what has been added to 7.20.5's elements.
            for (const Difference& difference : differences(unlabelled(captures_.at(name)), unlabelled(own))) {
                if (difference.kind == Kind::missing && !is_among(difference.path, of_another_story) &&
                    !is_among(difference.path, fleeting()) && !is_among(difference.path, intended_.of(Kind::missing)))
                    lines.push_back(describe(name + " of 8.3", difference));
            }
        }
        return lines;
    }

private:
    bool is_explained(const Difference& difference) const {
        const std::string& path = difference.path;
        if (is_among(path, intended_.of(difference.kind)) || is_among(path, fleeting())) return true;
        if (difference.kind == Kind::extra) return in_8_3_.contains(place_of(path)) && is_among(path, added_since);
        if (difference.kind == Kind::missing) return !in_8_3_.contains(place_of(path)) && is_among(path, dropped_since);
        if (is_among(path, changed_since) || is_among(path, told_only_by_cuda)) return true;
        return is_among(path, measured()) && is_blank(difference.stock) == is_blank(difference.ours);
    }

    static std::string describe(const std::string& message, const Difference& difference) {
        const char* const kind = difference.kind == Kind::missing ? "missing"
                                 : difference.kind == Kind::extra ? "extra"
                                                                  : "value";
        return fmt::format("{}: {} {}: stock \"{:.70}\", ours \"{:.70}\"", message, kind, difference.path,
                           difference.stock, difference.ours);
    }

    // After 7.20.5. Each counts only if the captures agree.
    const Names added_since{"virtual_size", "niu_cpu_usage_limit", "niu_max_ncpus_pct", "niu_suspend_cpu_usage",
                            "get_screensaver_tasks"};
    const Names dropped_since{"bytes_sent",
                              "bytes_received",
                              "page_fault_rate",
                              "wsl_available",
                              "handle_get_screensaver_tasks",
                              "scheduler_request/global_preferences"};
    const Names changed_since{"swap_size", "vm_max_used_pct"};  // in value

    const Names of_another_story{"result/plan_class", "ready_to_report", "completed_time"};
    const Names told_only_by_cuda{"drvVersion", "bus_id"};  // to the stock client
    const Names unknown_at_first{"cross_project_id", "bwup",        "bwdown",       "avg_up",
                                 "avg_down",         "avg_time_up", "avg_time_down"};

    Intended intended_;
    std::map<std::string, Elements> captures_ = captures_of_8_3();
    Names in_8_3_;
};

TEST(Differential, HoldfastSendsWhatTheStockClientSends) {
    if (!enter_private_network()) GTEST_SKIP() << "the stock client is run only in a network namespace";
    FakeGpus gpus({{.slot = 0}, amd_card(1)});
    // The fake CUDA driver lacks functions that the stock client asks for.
    gpus.uninstall(Driver::cuda);
    gpus.uninstall(Driver::nvml);
    auto told = std::async(std::launch::async, [&] { return tell_story(Teller::stock, gpus); });
    Messages ours = tell_story(Teller::holdfast, gpus);
    const Messages stock = told.get();
    ASSERT_TRUE(stock.contains("init_data.xml") && stock.contains("report"));
    Comparison comparison;
    EXPECT_EQ(join(comparison.unintended(stock, ours), "\n"), "");

    // The control: an element that is lost, one that is added, and two that are wrong are all found.
    std::string& report = ours.at("report");
    for (const auto& [from, to] : Messages{{"<dont_send_work>0</dont_send_work>", "<colour>0</colour>"},
                                           {"<exit_status>0<", "<exit_status>1<"},
                                           {"<bwup>", "<bwup>0</bwup><bwup>"}})
        report.replace(report.find(from), from.size(), to);
    EXPECT_THAT(comparison.unintended(stock, ours), testing::SizeIs(testing::Ge(4)));
}

}  // namespace
}  // namespace holdfast::test
