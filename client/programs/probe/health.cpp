#include "client/programs/probe/health.h"

#include <cstdint>

#include "api/os/this_process.h"

namespace holdfast::probe {
namespace {

device::Record stopped_at(const char* step, const Error& error) {
    const bool full = error.kind == ErrorKind::out_of_memory;
    const bool held = error.kind == ErrorKind::busy;
    if (!full && !held) return {"failed", {{"text", fmt::format("{} failed: {}", step, error.message)}}};
    const char* state = full ? "Its memory is full" : "Another program holds it in exclusive mode";
    return {"occupied", {{"text", fmt::format("{}: {}", state, error.message)}}};
}

}  // namespace

device::Record test_card(ComputeApi& api, std::size_t card) {
    // The pattern differs between runs, so that what an earlier probe left in the card's memory cannot pass.
    std::vector<std::uint32_t> pattern(std::size_t{1} << 18);
    auto word = static_cast<std::uint32_t>(current_process_id());
    for (std::uint32_t& each : pattern) each = word = word * 1664525U + 1013904223U;
    std::vector<std::uint32_t> echo(pattern.size());
    const std::size_t bytes = pattern.size() * sizeof(std::uint32_t);

    if (const Status step = api.make_context(card); !step) return stopped_at("Making a context", step.error());
    if (const Status step = api.allocate(bytes); !step) return stopped_at("Allocating memory", step.error());
    if (const Status step = api.write(pattern.data(), bytes); !step) return stopped_at("Writing", step.error());
    if (const Status step = api.read(echo.data(), bytes); !step) return stopped_at("Reading back", step.error());
    if (echo != pattern) return stopped_at("Reading back", Error{"the data differs from what was written"});
    const std::optional<double> used = api.memory_used();
    api.release();
    return used ? device::Record{"passed", {{"memory_used", fmt::format("{:.3f}", *used)}}} : device::Record{"passed"};
}

}  // namespace holdfast::probe
