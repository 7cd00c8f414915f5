// The options by which a project splits a job, joins its results and compares two of them (api/channel/job_plan.h).
#pragma once

#include "api/runtime/command_line.h"

namespace holdfast::runtime {

inline constexpr int usage_error = 2;  // an exit status
inline constexpr const char* project_group = "For projects";

struct JobOptions {
    Path split_directory;
    std::uint64_t parts = 1;
    Path join_directory;
    std::pair<Path, Path> compared;
};

// `unit` is the application's option that makes it compute one work unit.
inline void add_job_options(CLI::App& app, JobOptions& options, CLI::Option* unit) {
    auto* split = app.add_option("--split", options.split_directory, "Write work units into DIR");
    split->type_name("DIR")->group(project_group);
    app.add_option("--parts", options.parts, "About how many")
        ->check(CLI::Range(1, 1'000'000))
        ->needs(split)
        ->group(project_group);
    auto* join = app.add_option("--join", options.join_directory, "Make OUT from the results in DIR");
    join->type_name("DIR")->excludes(split)->group(project_group);
    unit->excludes(split, join)->group(project_group);
    app.add_option("--compare", options.compared, "Check that two results of that unit agree")
        ->type_name("DIR DIR")
        ->needs(unit)
        ->group(project_group);
}

}  // namespace holdfast::runtime
