#include "app/lucas/work_units.h"

#include <cmath>
#include <tuple>

#include "api/channel/job_plan.h"

namespace holdfast::lucas {
namespace {

constexpr const char* result_file = "result.json";

// Says all that a result must agree with. It is how join knows the jobs, as the submitter's list may have changed.
std::string command_line_of(const Job& job) {
    const Task& task = job.task;
    return fmt::format("{}{}{}{} --output {}", task.exponent, task.method == Method::prp ? " --prp" : "",
                       task.whole() ? "" : fmt::format(" --iterations {}", task.iterations),
                       job.assignment.empty() ? "" : " --assignment " + job.assignment, result_file);
}

PlannedUnit plan_unit(const Job& job, std::size_t number) {
    const Task& task = job.task;
    const auto shape = kernels::lucas::shape_for(task.exponent);
    const double words = task.exponent / 18.0 + 2;
    const double residue_bytes = task.exponent / 8.0;
    return {.name = fmt::format("M{}_{}", task.exponent, number),
            .command_line = command_line_of(job) + (job.length == 0 ? "" : fmt::format(" --length {}", job.length)),
            // With something for starting up, or a client would take a tiny test for a runaway.
            .fpops_estimate = 1e10 + 6 * words * std::log2(words) * static_cast<double>(task.iterations),
            .memory_bytes = 400e6 + 40 * residue_bytes,  // a driver and its compiler; states, and GMP's own needs
            .gpu_memory_bytes = shape ? static_cast<double>(gpu_bytes_needed(*shape, task.method == Method::prp)) : 0,
            .disk_bytes = 50e6 + 18 * residue_bytes,  // three checkpoints of two states
            .outputs = {{result_file, 4096}}};
}

Result<Report> read_result(const Path& file, const std::string& command_line) {
    const auto text = read_file(file, largest_results_bytes);
    if (!text) return fail(text);
    auto report = parse_report(*text);
    if (!report) return fail("the result {} is damaged", to_utf8(file));
    if (!command_line.starts_with(command_line_of(report->job))) {
        return fail("the result {} belongs to another job ({})", to_utf8(file), identity_of(report->job.task));
    }
    return std::move(*report);
}

}  // namespace

Status split_jobs(std::span<const Job> jobs, const Path& directory) {
    JobPlan plan;
    for (const Job& job : jobs) plan.units.push_back(plan_unit(job, plan.units.size() + 1));
    return make_directories(directory).and_then(
        [&] { return write_file(directory / job_plan_file, write_job_plan(plan), Sync::yes); });
}

Result<std::vector<Report>> join(const Path& directory) {
    const auto plan = read_file(directory / job_plan_file, largest_job_plan_bytes).and_then(read_job_plan);
    if (!plan) return fail(plan);
    std::vector<Report> reports;
    for (const PlannedUnit& unit : plan->units) {
        auto report = read_result(directory / job_results_directory / unit.name / result_file, unit.command_line);
        if (!report) return fail(report);
        reports.push_back(std::move(*report));
    }
    return reports;
}

Status compare(const Job& job, const Path& one, const Path& other) {
    const auto first = read_result(one, command_line_of(job));
    if (!first) return fail(first);
    const auto second = read_result(other, command_line_of(job));
    if (!second) return fail(second);
    const auto outcome = [](const Verdict& of) { return std::tuple(of.res64, of.prime, of.fermat_res64); };
    if (outcome(first->verdict) == outcome(second->verdict)) return {};
    return fail("the results differ: {} and {}", as_json(*first), as_json(*second));
}

}  // namespace holdfast::lucas
