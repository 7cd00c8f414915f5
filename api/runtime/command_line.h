// Adds the runtime's options to a command line. CLI11 is slow to compile, so include this only beside main().
#pragma once

#include <CLI/CLI.hpp>

#include "api/base/version.h"
#include "api/runtime/device_choice.h"
#include "api/runtime/options.h"

namespace holdfast::runtime {

inline void add_options(CLI::App& app, Options& options) {
    app.set_version_flag("--version", std::string(version()));
    const auto set_backend = [&options](const std::string& name) {
        for (const Backend backend : {Backend::cuda, Backend::opencl, Backend::cpu}) {
            if (name == name_of(backend)) options.backend = backend;
        }
    };
    const std::string group = "Running";
    app.add_option_function<std::string>("--backend", set_backend, "By default the first that has a GPU, else cpu")
        ->check(CLI::IsMember({"cuda", "opencl", "cpu"}))
        ->take_last()
        ->group(group);
    app.add_option("--device", options.device, "A number or an identifier from --list-devices, or a PCI address")
        ->type_name("ID")
        ->take_last()
        ->group(group);
    const auto list = [] {
        fmt::print("{}", describe_devices());
        throw CLI::Success();
    };
    app.add_flag_callback("--list-devices", list, "Print the devices and exit")->trigger_on_parse()->group(group);
    app.add_option("--threads", options.threads, "For the cpu back end; by default one for each processor")
        ->check(CLI::Range(1, 4096))
        ->group(group);
    app.add_option("--checkpoint", options.checkpoint, "Keep checkpoints in PATH.a and PATH.b")
        ->type_name("PATH")
        ->group(group);
    app.add_option_function<double>(
           "--checkpoint-period", [&options](double seconds) { options.checkpoint_period = Seconds(seconds); },
           "Time between checkpoints; 60 by default")
        ->type_name("SECONDS")
        ->check(CLI::Range(0.0, 1e6))
        ->group(group);
}

}  // namespace holdfast::runtime
