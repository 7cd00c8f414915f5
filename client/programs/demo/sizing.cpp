// Measures one device's speed.
#include <algorithm>

#include "api/base/text.h"
#include "api/os/clock.h"
#include "api/os/process.h"
#include "api/os/terminal.h"
#include "client/programs/demo/demo.h"
#include "client/programs/demo/sample.h"

namespace holdfast::demo {
namespace {

constexpr std::size_t tiny = 1024;
constexpr std::size_t first_size = 16384;
constexpr std::size_t last_size = std::size_t{1} << 23;
constexpr Seconds long_enough{1};  // beyond the start-up, which varies by tenths of a second

Result<Seconds> time_alone(const ScratchClient& scratch, const std::string& backend, std::size_t points) {
    if (const Status written = write_file(scratch.file("trial.npy"), as_npy(sample_points(points))); !written)
        return fail(written);
    const auto log = open_file(scratch.file("trial.log"), Open::write | Open::create | Open::truncate);
    if (!log) return fail(log);
    const MonoTime start = mono_now();
    auto process =
        ChildProcess::start({.program = program_directory() / "holdfast-pairsum",
                             .arguments = {scratch.file("trial.npy"), scratch.file("trial-out.npy"), "--kernel", "wave",
                                           "--k", std::to_string(wave_number), "--backend", backend},
                             .descriptors = {{standard_error, log->get()}}});
    if (!process) return fail(process);
    while (!process->poll()) {
        const Status slept = sleep_unless_stopped(Seconds(0.005));
        if (slept) continue;
        process->kill();
        process->wait();
        return fail(slept);
    }
    if (process->wait().succeeded()) return mono_now() - start;
    const std::string said = read_file(scratch.file("trial.log")).value_or("");
    return fail("holdfast-pairsum {}:\n{}", process->wait().describe(), trim(said));
}

}  // namespace

Result<double> measure_rate(const ScratchClient& scratch, const std::string& backend) {
    // The first run also loads the driver and fills its compiler's cache.
    const auto start_up = time_alone(scratch, backend, tiny).and_then([&](Seconds first) {
        return time_alone(scratch, backend, tiny).map([&](Seconds second) { return std::min(first, second); });
    });
    if (!start_up) return fail(start_up);
    for (std::size_t points = first_size;;) {
        const auto whole = time_alone(scratch, backend, points);
        if (!whole) return fail(whole);
        const Seconds computing = std::max(*whole - *start_up, Seconds(0.001));
        // A run counts once the computing outweighs the start-up, which it then cannot be mistaken for.
        if ((computing >= long_enough && computing >= *start_up) || points >= last_size) {
            return static_cast<double>(points) * static_cast<double>(points) / computing.count();
        }
        points *= computing < long_enough / 16 ? 4 : 2;
    }
}

}  // namespace holdfast::demo
