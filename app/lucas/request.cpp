#include "app/lucas/request.h"

#include <algorithm>
#include <cstdio>

#include "api/base/text.h"
#include "api/os/clock.h"
#include "api/runtime/host.h"
#include "api/runtime/program.h"
#include "api/runtime/run.h"
#include "app/lucas/computation.h"
#include "app/lucas/work_units.h"
#include "app/lucas/worktodo.h"

namespace holdfast::lucas {
namespace {

using runtime::exit_status;

constexpr std::size_t max_worktodo_bytes = 16 << 20;

void print(const Request& request, const Report& report) {
    fmt::print("{}\n", request.json ? as_json(report) : as_sentence(report));
    std::fflush(stdout);
}

struct Work {
    std::vector<Job> jobs;
    bool bad_lines = false;
};

Result<Work> read_work(const Request& request) {
    Work work;
    for (const std::string& exponent : request.exponents) {
        const auto task = make_task(exponent, request.prp ? Method::prp : Method::lucas_lehmer, request.iterations);
        if (!task) return fail(task);
        work.jobs.push_back({*task, request.assignment});
    }
    if (!request.worktodo.empty()) {
        const auto text = read_file(request.worktodo, max_worktodo_bytes);
        if (!text) return fail(text);
        const Worktodo worktodo = read_worktodo(*text, request.iterations);
        const std::string& name = to_utf8(request.worktodo);
        for (const std::string& note : worktodo.notes) runtime::say(fmt::format("{}, {}", name, note));
        for (const std::string& error : worktodo.errors) runtime::say(fmt::format("{}, {}", name, error));
        if (worktodo.jobs.empty()) return fail("{} has no Test=, DoubleCheck= or PRP= line that can be run", name);
        work = {worktodo.jobs, !worktodo.errors.empty()};
    }
    for (Job& job : work.jobs) {
        const auto length = request.length.empty() ? 0 : parse_length(request.length, job.task.exponent);
        if (!length) return fail(length);
        job.length = *length;
    }
    return work;
}

// Also finds what would keep a result from being written, before any work is done.
Result<Work> work_to_do(const Request& request) {
    auto work = read_work(request);
    if (!work) return work;
    if (work->jobs.size() > 1 && (runtime::started_by_client() || !request.output.empty())) {
        return fail("a work unit, or a run with --output, takes only one test");
    }
    if (request.results.empty()) return work;
    if (std::error_code ignored; equivalent(request.results, request.worktodo, ignored)) {
        return fail("the results cannot go into {}, which is the list of work", to_utf8(request.results));
    }
    const auto finished = open_results(request.results);
    if (!finished) return fail(finished);
    if (!request.worktodo.empty()) work->jobs = without_finished(std::move(work->jobs), *finished);
    return work;
}

runtime::Options options_for(const Request& request, const Job& job, bool several) {
    runtime::Options options = request.options;
    if (options.checkpoint.empty()) {
        options.checkpoint = request.worktodo.parent_path() / (file_stem(job.task) + ".checkpoint");
    } else if (several || !request.worktodo.empty()) {
        options.checkpoint += "." + file_stem(job.task);
    }
    // GMP takes a tiny exponent anyway, so no card need be woken for it.
    if (!options.backend && options.device.empty() && !kernels::lucas::shape_for(job.task.exponent)) {
        options.backend = runtime::Backend::cpu;
    }
    return options;
}

int run_job(const Request& request, const Job& job, bool several) {
    std::optional<Report> report;
    const auto prepare = [&](const runtime::Resolve& resolve) -> Result<std::unique_ptr<runtime::Computation>> {
        const Path output = request.output.empty() ? Path() : resolve(request.output);
        if (const Status usable = output.empty() ? Status() : runtime::check_writable(output); !usable)
            return fail(usable);
        return make_computation(job, [&, output](const Verdict& verdict) {
            report = {job, verdict, describe_utc(wall_now())};
            if (runtime::started_by_client()) runtime::say(as_sentence(*report));
            Status written = output.empty() ? Status() : write_file(output, as_json(*report) + '\n', Sync::yes);
            return written && !request.results.empty() ? append_result(request.results, *report) : written;
        });
    };
    const int status = runtime::run(options_for(request, job, several), prepare);
    if (report) print(request, *report);
    return status;
}

Status split_work(const Request& request, const Work& work) {
    if (work.bad_lines) return fail("nothing was submitted; mend or remove those lines");
    if (work.jobs.empty()) {
        return fail("every test in {} has its result in {}", to_utf8(request.worktodo), to_utf8(request.results));
    }
    return split_jobs(work.jobs, *request.split);
}

Status join_results(const Request& request) {
    const auto reports = join(*request.join);
    if (!reports) return fail(reports);
    for (const Report& report : *reports) print(request, report);
    if (!request.output.empty()) {
        return runtime::check_writable(request.output).and_then([&] {
            return write_file(request.output, as_json(reports->front()) + '\n', Sync::yes);
        });
    }
    if (request.results.empty()) return {};
    // A join may be repeated.
    const auto finished = open_results(request.results);
    if (!finished) return fail(finished);
    for (const Report& report : *reports) {
        const auto same = [line = as_json(report)](const Report& other) { return as_json(other) == line; };
        if (std::ranges::any_of(*finished, same)) continue;
        if (Status appended = append_result(request.results, report); !appended) return appended;
    }
    return {};
}

}  // namespace

int run_request(Request request) {
    if (!request.worktodo.empty() && request.results.empty()) {
        request.results = request.worktodo.parent_path() / "results.json.txt";
    }
    if (request.join) return exit_status(join_results(request));
    const auto work = work_to_do(request);
    if (!work) return exit_status(fail(work));
    if (request.split) return exit_status(split_work(request, *work));
    if (!request.compared.empty()) {
        return exit_status(compare(work->jobs.front(), request.compared.front() / request.output,
                                   request.compared.back() / request.output));
    }

    if (work->jobs.empty()) {
        runtime::say(
            fmt::format("every test in {} has its result in {}", to_utf8(request.worktodo), to_utf8(request.results)));
    }
    for (const Job& job : work->jobs) {
        if (const int status = run_job(request, job, work->jobs.size() > 1); status != 0) return status;
    }
    return work->bad_lines ? 1 : 0;
}

}  // namespace holdfast::lucas
