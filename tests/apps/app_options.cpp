#include "tests/apps/app_options.h"

#include <cstdio>
#include <cstdlib>
#include <map>

namespace holdfast::test {

AppOptions parse_app_options(int argc, char** argv) {
    AppOptions options;
    const std::map<std::string, bool*> flags = {
        {"--busy", &options.busy},
        {"--quiet", &options.quiet},
        {"--cpu-fallback", &options.cpu_fallback},
        {"--ignore-quit", &options.ignore_quit},
        {"--quick-finish", &options.quick_finish},
        {"--trickle", &options.trickle},
        {"--upload-early", &options.upload_early},
        {"--wrapper", &options.wrapper},
        {"--alone", &options.alone},
    };
    const std::map<std::string, int*> numbers = {
        {"--steps", &options.steps},
        {"--step-ms", &options.step_ms},
        {"--checkpoint-every", &options.checkpoint_every},
        {"--device", &options.device},
        {"--card-mebibytes", &options.card_mebibytes},
        {"--trouble-at", &options.trouble_at},
        {"--trouble-runs", &options.trouble_runs},
    };
    const std::map<std::string, std::string*> texts = {
        {"--wait-for", &options.wait_for}, {"--card", &options.card}, {"--unsuitable-card", &options.unsuitable_card},
        {"--trouble", &options.trouble},   {"--say", &options.say},
    };
    for (int at = 1; at < argc; ++at) {
        const std::string name = argv[at];
        if (flags.contains(name)) {
            *flags.at(name) = true;
        } else if (numbers.contains(name) && at + 1 < argc) {
            *numbers.at(name) = std::stoi(argv[++at]);
        } else if (texts.contains(name) && at + 1 < argc) {
            *texts.at(name) = argv[++at];
        } else {
            std::fprintf(stderr, "test-app: cannot understand %s\n", name.c_str());
            std::exit(2);
        }
    }
    return options;
}

}  // namespace holdfast::test
