// holdfast-demo: reads its two flags.
#include <algorithm>
#include <vector>

#include "api/base/text.h"
#include "client/adapters/local_jobs/applications.h"
#include "client/programs/demo/demo.h"
#include "client/programs/shared/exit_status.h"
#include "client/programs/shared/terminal.h"

namespace holdfast::demo {
namespace {

constexpr std::int64_t most_points = 100'000'000;

constexpr std::string_view usage = R"(Usage: holdfast-demo [--backend cuda|opencl|cpu] [--points N]
Runs a sum over all pairs of points through a client and a project of its own, kills a task in mid-run, shows it
resume from its checkpoint, and checks the result. It uses the cards, or the CPU if there are none.
  --backend NAME   use only this back end; without a card, opencl runs on a driver for the CPU, such as PoCL
  --points N       by default 131072, or as many more as keep the devices busy for a quarter of a minute
)";

Result<Options> read_options(const std::vector<std::string_view>& words) {
    using cli::Exit;
    Options options;
    for (std::size_t i = 0; i < words.size(); ++i) {
        const std::string_view word = words[i];
        const std::string_view flag = word.substr(0, word.find('='));
        if (flag != "--backend" && flag != "--points")
            return cli::fail_with(Exit::usage, "{} is no flag; --help lists them", word);
        const std::string_view value = flag != word ? word.substr(flag.size() + 1) : ++i < words.size() ? words[i] : "";
        if (value.empty()) return cli::fail_with(Exit::usage, "{} needs a value", flag);
        if (flag == "--backend") {
            if (const Status known = local::check_backend(value); !known)
                return cli::fail_with(Exit::usage, "{}", known.error().message);
            options.backend = value;
            continue;
        }
        const std::int64_t points = parse_integer(value).value_or(0);
        if (points < 1 || points > most_points)
            return cli::fail_with(Exit::usage, "--points is a number from 1 to {}", most_points);
        options.points = points;
    }
    return options;
}

int run_with(const std::vector<std::string_view>& words) {
    if (std::ranges::any_of(words, [](std::string_view word) { return word == "--help" || word == "-h"; })) {
        cli::print_lines(usage);
        return 0;
    }
    const Status ended = read_options(words).and_then(run);
    if (ended) return 0;
    cli::print_lines("holdfast-demo: " + ended.error().message, stderr);
    return static_cast<int>(cli::exit_for(ended.error()));
}

}  // namespace
}  // namespace holdfast::demo

int main(int argc, char** argv) try {
    return holdfast::demo::run_with({argv + 1, argv + argc});
} catch (const std::exception& error) {
    std::fprintf(stderr, "holdfast-demo: %s\n", error.what());
    return 1;
}
