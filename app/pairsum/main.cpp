// holdfast-pairsum: for each point, a sum over all points.

#include "api/base/text.h"
#include "api/runtime/job_options.h"
#include "api/runtime/program.h"
#include "app/pairsum/work_units.h"

namespace holdfast::pairsum {
namespace {

using runtime::exit_status;
using runtime::usage_error;

struct Arguments : runtime::JobOptions {
    Job job;
    runtime::Options options;
    std::optional<Part> part;
};

template <class T, class Target>
CLI::Option* add_choice(CLI::App& app, const std::string& flag, Target& target,
                        const std::vector<std::pair<std::string, T>>& choices, const std::string& help) {
    std::vector<std::string> names;
    names.reserve(choices.size());
    for (const auto& choice : choices) names.push_back(choice.first);
    const auto set = [&target, choices](const std::string& given) {
        for (const auto& [name, value] : choices) {
            if (name == given) target = value;
        }
    };
    return app.add_option_function<std::string>(flag, set, help)->check(CLI::IsMember(names));
}

void declare(CLI::App& app, Arguments& arguments) {
    Job& job = arguments.job;
    app.add_option("POINTS", job.points,
                   ".npy or CSV with columns x, y, z, b and, for wave, perhaps b's imaginary part")
        ->required();
    app.add_option("OUT", job.out, "Ends in .npy or .csv")->required();
    add_choice<Interaction>(app, "--kernel", job.interaction,
                            {{"distance", Interaction::distance}, {"wave", Interaction::wave}},
                            "distance sums K r b; wave sums exp(i K r) b")
        ->required();
    app.add_option("--k", job.k, "The factor or wave number K")->required();
    add_choice<Precision>(
        app, "--precision", job.precision,
        {{"auto", Precision::automatic}, {"single", Precision::single}, {"extended", Precision::extended}},
        "Of a wave's phase; auto keeps every result within 1e-5");
    add_choice<char>(app, "--decimal", job.decimal_mark, {{"point", '.'}, {"comma", ','}},
                     "The decimal mark of a CSV file that does not show it");
    runtime::add_options(app, arguments.options);

    const auto set_part = [&arguments](const std::string& text) {
        arguments.part = parse_part(text);
        if (!arguments.part) throw CLI::ValidationError("--part", "it takes I/N, such as 2/8");
    };
    auto* part = app.add_option_function<std::string>("--part", set_part, "Compute one work unit");
    runtime::add_job_options(app, arguments, part->type_name("I/N"));
}

int run(int argc, char** argv) {
    Arguments arguments;
    CLI::App app("For each point, sums a function of its distance r from every point, weighted by that point's b.",
                 "holdfast-pairsum");
    declare(app, arguments);
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : usage_error;
    }

    const Job& job = arguments.job;
    if (app.count("--split") > 0) return exit_status(split_job(job, arguments.split_directory, arguments.parts));
    if (app.count("--join") > 0) {
        return exit_status(
            join(job, arguments.join_directory).map([](const auto& line) { fmt::print("{}\n", printable(line)); }));
    }
    if (app.count("--compare") > 0) {
        return exit_status(
            compare(job, arguments.part.value_or(Part{}), arguments.compared.first, arguments.compared.second));
    }
    if (arguments.options.checkpoint.empty()) arguments.options.checkpoint = to_utf8(job.out) + ".checkpoint";
    return runtime::run(arguments.options, [&](const runtime::Resolve& resolve) {
        return make_computation(job, arguments.part, resolve);
    });
}

}  // namespace
}  // namespace holdfast::pairsum

int main(int argc, char** argv) try { return holdfast::pairsum::run(argc, argv); } catch (const std::exception& error) {
    holdfast::runtime::say(error.what());
    return 1;
}
