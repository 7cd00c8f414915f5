#include "app/lucas/results.h"

#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "api/base/text.h"
#include "api/base/version.h"
#include "api/os/file_info.h"

namespace holdfast::lucas {
namespace {

using Json = nlohmann::ordered_json;

std::string hex(std::uint64_t res64) {
    return fmt::format("{:016x}", res64);
}

std::optional<std::uint64_t> from_hex(std::string_view text) {
    std::uint64_t value = 0;
    const char* const end = text.data() + text.size();
    if (text.size() != 16 || std::from_chars(&text.front(), end, value, 16).ptr != end) return {};
    return value;
}

std::string worktype_of(Method method) {
    return method == Method::prp ? "PRP-3" : "LL";
}

}  // namespace

std::string as_sentence(const Report& report) {
    const Task& task = report.job.task;
    const Verdict& verdict = report.verdict;
    const std::string residue = fmt::format("{}res64 {}", task.method == Method::prp ? "PRP " : "", hex(verdict.res64));
    if (!verdict.prime) return fmt::format("M{} after {} iterations: {}", task.exponent, task.iterations, residue);
    if (!*verdict.prime) return fmt::format("M{} is not prime: {}", task.exponent, residue);
    return fmt::format("M{} is prime{}", task.exponent, task.method == Method::prp ? ", very probably (PRP)" : "");
}

std::string as_json(const Report& report) {
    const Task& task = report.job.task;
    const Verdict& verdict = report.verdict;
    Json json{{"exponent", task.exponent}, {"iterations", task.iterations}, {"res64", hex(verdict.res64)}};
    if (verdict.prime) json["prime"] = *verdict.prime;
    json["worktype"] = worktype_of(task.method);
    if (verdict.fermat_res64) json["fermat_res64"] = hex(*verdict.fermat_res64);
    if (!report.job.assignment.empty()) json["aid"] = report.job.assignment;
    json["checked"] = verdict.checked;
    json["errors"] = verdict.errors;
    json["fft_length"] = verdict.length;
    json["round_off"] = std::round(1e4 * verdict.round_off) / 1e4;
    json["program"] = fmt::format("holdfast-lucas {}", version());
    json["timestamp"] = report.finished;
    return json.dump();
}

std::optional<Report> parse_report(std::string_view text) {
    try {
        const Json json = Json::parse(text);
        const Method method = json.at("worktype") == worktype_of(Method::prp) ? Method::prp : Method::lucas_lehmer;
        const auto res64 = from_hex(json.at("res64").get<std::string>());
        if (!res64 || json.at("worktype") != worktype_of(method)) return {};
        Report report{.job = {{json.at("exponent"), method, json.at("iterations")}, json.value("aid", "")},
                      .verdict = {.res64 = *res64,
                                  .fermat_res64 = from_hex(json.value("fermat_res64", "")),
                                  .checked = json.at("checked"),
                                  .errors = json.at("errors"),
                                  .length = json.at("fft_length"),
                                  .round_off = json.at("round_off")},
                      .finished = json.at("timestamp")};
        if (report.job.task.whole()) report.verdict.prime = json.at("prime").get<bool>();
        return report;
    } catch (const Json::exception&) {
        return {};
    }
}

Result<std::vector<Report>> open_results(const Path& file) {
    const auto text = open_file(file, Open::read | Open::write | Open::create).and_then([&](const Fd&) {
        return read_file(file, largest_results_bytes);
    });
    if (!text) return fail(text);
    std::vector<Report> reports;
    for (const std::string_view line : split(*text, '\n')) {
        if (auto report = parse_report(line)) reports.push_back(std::move(*report));
    }
    return reports;
}

std::vector<Job> without_finished(std::vector<Job> jobs, const std::vector<Report>& finished) {
    for (const Report& report : finished) {
        const auto same = std::ranges::find_if(jobs, [&](const Job& job) {
            return job.task == report.job.task && job.assignment == report.job.assignment;
        });
        if (same != jobs.end()) jobs.erase(same);
    }
    return jobs;
}

Status append_result(const Path& file, const Report& report) {
    const auto fd = open_file(file, Open::read | Open::write | Open::create | Open::append);
    if (!fd) return fail(fd);
    // A crash or an editor may have left the last line open.
    const std::int64_t size = size_of(*fd);
    const bool mid_line = size > 0 && read_part(*fd, size - 1, 1) != "\n";
    const Status written = write_all(*fd, (mid_line ? "\n" : "") + as_json(report) + '\n');
    if (!written) return fail_system(written.error(), "cannot write " + to_utf8(file));
    return sync_path(file);
}

}  // namespace holdfast::lucas
