// `./dev bench scheduling`: the shipped engine on many simulated hosts, for a month each.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdio>
#include <thread>

#include "api/base/text.h"
#include "tests/bench/scheduling_host.h"
#include "tests/bench/scheduling_meter.h"

namespace holdfast::sim {
namespace {

constexpr Seconds month = 30 * 24h;

struct Host {
    std::int64_t seed = 0;
    bool fair = false;
    Marks marks;
};

void describe_host(const World& world, const Marks& marks) {
    const Preferences& preferences = world.settings.preferences;
    fmt::print("{} CPUs; buffer {} + {} days; cards of", world.computer.cpus, preferences.work_buf_min_days,
               preferences.work_buf_additional_days);
    for (const Gpu& card : world.computer.gpus) fmt::print(" {:.0f}", card.card.peak_flops / 1e12);
    fmt::print(" TFLOPS; {} turns of the engine\n", world.wakes);
    for (const auto& [url, site] : world.internet.sites) {
        const AppConfig& config = world.settings.app_configs.at(directory_name(url));
        fmt::print("{} share {}; {} at once, {} of its last application, {} in progress\n", url, site.share,
                   config.project_max_concurrent, config.apps.empty() ? 0 : config.apps[0].max_concurrent,
                   site.most_in_progress);
        for (std::size_t index = 0; index < site.apps.size(); ++index) {
            const App& app = site.apps[index];
            fmt::print("  {} x {}: {} cards, {} CPUs, {}, due in {}, estimated at {:.2f}, checkpoints {}\n",
                       site.made.contains(index) ? site.made.at(index) : 0, app.name, app.usage.cards, app.usage.cpus,
                       describe(app.duration), describe(app.deadline), app.estimate, describe(app.checkpoint_every));
        }
    }
    for (const Exclusion& one : world.settings.options.exclusions)
        fmt::print("{} {} is kept off {}\n", one.project_url, one.app, one.device);
    for (const auto& [reason, samples] : marks.idle_reasons) fmt::print("idle in {} samples: {}\n", samples, reason);
}

Host simulate(std::int64_t seed, bool tell_all) {
    World world(seed);
    populate(world, month);
    world.echoes_log = tell_all;
    Meter meter(world);
    const MonoTime end = world.now() + month;
    world.start_client();
    while (world.now() < end) {
        world.run_for(world.timeline.between(0s, 10min));
        meter.sample();
        if (!world.timeline.one_in(2000)) continue;  // about once a week
        world.stop_client();
        world.start_client();
    }
    if (tell_all) describe_host(world, meter.marks());
    const Marks marks = meter.marks();
    fmt::print(
        stderr, "seed {}: {} tasks, {} turns, idle {:.2f} and {:.2f} %, {} missed{}, shares {:.1f}, queue {:.2f}\n",
        seed, marks.tasks, world.wakes, 100 * marks.cards.part(), 100 * marks.cpus.part(), marks.missed,
        are_estimates_fair(world) ? "" : " on wild estimates", marks.share_error.value_or(NAN), marks.fill_as_known);
    return {seed, are_estimates_fair(world), marks};
}

// Prints one target, with the hosts that miss it. Gives whether none does.
template <class Figure>
bool judge(const char* title, const std::vector<Host>& hosts, double most, const Figure& figure) {
    std::vector<std::pair<double, std::int64_t>> figures;
    for (const Host& host : hosts) {
        if (const std::optional<double> value = figure(host)) figures.emplace_back(*value, host.seed);
    }
    if (figures.empty()) return true;
    std::sort(figures.rbegin(), figures.rend());
    std::vector<std::string> over;
    for (const auto& [value, seed] : figures) {
        if (value > most) over.push_back(fmt::format("{} ({:.3g})", seed, value));
    }
    const std::size_t count = over.size();
    over.resize(std::min<std::size_t>(count, 8));
    fmt::print("{:<46} median {:<7.3g} worst {:<7.3g} {} of {} hosts over {}{}\n", title,
               figures[figures.size() / 2].first, figures.front().first, count, figures.size(), most,
               over.empty() ? "" : ": seeds " + join(over, ", "));
    return count == 0;
}

bool report(const std::vector<Host>& hosts) {
    Marks all;
    for (const Host& host : hosts) {
        all.cards = {all.cards.idle + host.marks.cards.idle, all.cards.possible + host.marks.cards.possible};
        all.cpus = {all.cpus.idle + host.marks.cpus.idle, all.cpus.possible + host.marks.cpus.possible};
        all.tasks += host.marks.tasks;
        all.held_up += host.marks.held_up;
    }
    fmt::print("{} hosts, {} tasks. {} were done in time but reported late, as their project was down.\n", hosts.size(),
               all.tasks, all.held_up);
    fmt::print("Idle while suitable work was obtainable: cards {:.3f} %, CPUs {:.3f} % (target 0.5)\n",
               100 * all.cards.part(), 100 * all.cpus.part());
    using Figure = std::optional<double>;
    judge("  cards, host by host, %", hosts, 0.5, [](const Host& host) { return 100 * host.marks.cards.part(); });
    judge("  CPUs, host by host, %", hosts, 0.5, [](const Host& host) { return 100 * host.marks.cpus.part(); });
    bool met = std::max(all.cards.part(), all.cpus.part()) < 0.005;
    met &= judge("Missed deadlines, estimates within 2 x", hosts, 0,
                 [](const Host& host) { return host.fair ? Figure(host.marks.missed) : std::nullopt; });
    judge("  with estimates up to 5 x out", hosts, 0,
          [](const Host& host) { return host.fair ? std::nullopt : Figure(host.marks.missed); });
    met &= judge("Error in shares that can be met, points", hosts, 5,
                 [](const Host& host) { return host.marks.share_error; });
    met &= judge("Queue over buffer plus one task per device", hosts, 1,
                 [](const Host& host) { return host.marks.fill_as_known; });
    judge("  by lengths that the client could not know", hosts, 1,
          [](const Host& host) { return host.marks.fill_in_truth; });
    return met;
}

}  // namespace
}  // namespace holdfast::sim

int main(int count, char** arguments) {
    using namespace holdfast;
    const auto first = count > 1 ? parse_integer(arguments[1]) : 1;
    const auto last = count > 2 ? parse_integer(arguments[2]) : count > 1 ? first : 200;
    if (!first || !last || *last < *first || count > 3) {
        std::fputs("Usage: bench-scheduling [FIRST_SEED [LAST_SEED]]\nOne seed alone prints that host and its log.\n",
                   stderr);
        return 2;
    }
    std::vector<sim::Host> hosts(*last - *first + 1);
    std::atomic<std::int64_t> next = *first;
    {
        std::vector<std::jthread> threads(std::max(1U, std::thread::hardware_concurrency()));
        for (std::jthread& thread : threads) {
            thread = std::jthread([&] {
                for (std::int64_t seed = next++; seed <= *last; seed = next++)
                    hosts[seed - *first] = sim::simulate(seed, count == 2);
            });
        }
    }
    return sim::report(hosts) ? 0 : 1;
}
