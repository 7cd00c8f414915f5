// Random hosts with everything going wrong. HOLDFAST_SEEDS=FIRST-LAST runs other seeds than the usual ones.
#include <gtest/gtest.h>

#include <cstdlib>

#include "api/base/text.h"
#include "tests/sim/world.h"

namespace holdfast::sim {
namespace {

App random_app(Timeline& dice, const std::string& name, std::size_t cards) {
    App app{.name = name,
            .tasks = 3 + dice.below(8),
            .duration = dice.between(20s, 200s),
            .checkpoint_every = dice.between(2s, 10s)};
    const double shares[] = {1, 1, 0.5, 0.33, cards > 1 ? 2.0 : 1.0};
    app.usage.cards = shares[dice.below(5)];
    if (dice.one_in(4)) app.usage = {.cpus = 1.0 + dice.below(3)};
    app.temporary_exit_on_fault = dice.one_in(3);
    app.lingers = dice.one_in(8);
    if (app.usage.cards == 1 && dice.one_in(6)) app.pick = Pick::exports_its_number;
    return app;
}

void build(World& world) {
    Timeline& dice = world.timeline;
    world.settings.options.use_all_gpus = true;
    world.settings.options.report_results_immediately = dice.one_in(2);
    world.settings.own.stall_timeout = 120;
    world.computer.cpus = 1 + dice.below(8);
    world.computer.gpus.clear();
    for (int index = 0, count = 1 + dice.below(8); index < count; ++index) {
        world.computer.gpus.push_back(dice.one_in(3) ? gpu(index, "T4", 16, 7, 5e12) : gpu(index));
    }
    for (int site = 0, count = 1 + dice.below(3); site < count; ++site) {
        std::vector<App> apps;
        for (int app = 0; app <= site % 2; ++app)
            apps.push_back(random_app(dice, fmt::format("p{}a{}", site, app), world.computer.gpus.size()));
        world.add_site(apps, fmt::format("http://p{}.test/", site));
    }
    if (dice.one_in(3)) world.settings.preferences = {.cpu_usage_limit = 60, .niu_cpu_usage_limit = 100};
}

void for_a_while(World& world, bool& flag) {
    flag = true;
    world.timeline.after(world.timeline.between(1s, 90s), [&flag] { flag = false; });
}

void break_hardware(World& world) {
    Timeline& dice = world.timeline;
    Computer& computer = world.computer;
    const int index = dice.below(computer.gpus.size());
    Gpu& gpu = computer.gpus[index];
    Process* process = computer.on(index);
    switch (dice.below(10)) {
        case 0: return for_a_while(world, computer.driver_down);
        case 1: return for_a_while(world, computer.driver_upgraded);
        case 2: return for_a_while(world, gpu.broken);
        case 3: return for_a_while(world, gpu.full);
        case 4: return for_a_while(world, gpu.locked_by_another);
        case 5: return for_a_while(world, world.disk.full);
        case 6: ++gpu.resets; return computer.raise_xid(index, 8);
        case 7: return computer.sleep(dice.between(1min, 2h), dice.one_in(2));
        case 8:
            if (process) process->hung = true;
            return;
        default:
            if (process) computer.kill_from_outside(*process);
    }
}

void meddle(World& world) {
    Timeline& dice = world.timeline;
    const int index = dice.below(world.computer.gpus.size());
    const DeviceMode modes[] = {DeviceMode::paused, DeviceMode::draining, DeviceMode::excluded};
    const Seconds time = dice.between(1s, 2min);
    world.with_client([&](Engine& client) {
        switch (dice.below(7)) {
            case 0: (void)client.set_device_mode(world.computer.gpus[index].card.id, modes[dice.below(3)], time); break;
            case 1: (void)client.set_mode(static_cast<ModeOf>(dice.below(3)), RunMode::never, time); break;
            case 2:
                world.computer.want(index, true);
                dice.after(time, [&world, index] { world.computer.want(index, false); });
                break;
            case 3:
                world.settings.options.ncpus = 1 + dice.below(8);
                client.configure(world.settings);
                break;
            case 4: for_a_while(world, world.computer.on_battery); break;
            case 5: world.computer.last_input = world.now() - 3min + time / 4; break;
            default:
                if (!client.state().projects.empty())
                    (void)client.command(client.state().projects.begin()->first, ProjectCommand::update);
        }
    });
}

void misfortune(World& world) {
    Timeline& dice = world.timeline;
    if (!world.client_is_up()) return world.start_client();
    switch (dice.below(12)) {
        case 0: return world.kill_client();
        case 1:
        case 2: dice.effects_until_kill = 1 + dice.below(12); return;
        case 3: return dice.one_in(2) ? world.cut_power() : world.stop_client();
        case 4: dice.skew = dice.between(-48h, 48h); return;
        case 5:
            return for_a_while(
                world, std::next(world.internet.sites.begin(), dice.below(world.internet.sites.size()))->second.down);
        case 6:
        case 7: return meddle(world);
        default: return break_hardware(world);
    }
}

// Recovery is bounded, so a task that is unlucky enough may fail. It must then say that it had been tried again.
void check_ending(const World& world) {
    for (const auto& [url, site] : world.internet.sites) {
        int excused = 0;
        for (const auto& [name, report] : site.reported) {
            if (report.outcome.succeeded()) continue;
            require(contains(report.outcome.stderr_text, "; reported") && world.stints_of(name).size() >= 3,
                    name + " failed too easily: " + report.outcome.message);
            ++excused;
        }
        require(site.valid() + excused == site.offered(), url + " has wrong results");
    }
}

std::string live_through(World& world) {
    build(world);
    world.start_client();
    world.internet.loss = 0.1;
    for (int count = 0; count < 60; ++count) {
        world.run_for(world.timeline.between(0s, world.client_is_up() ? 40s : 5s));
        misfortune(world);
    }
    world.internet.loss = 0;
    world.timeline.effects_until_kill = 0;
    if (!world.client_is_up()) world.start_client();
    require(world.finish(120h), "work is left, long after the last fault");
    check_ending(world);
    return world.log_tail();
}

class Chaos : public testing::TestWithParam<int> {};

TEST_P(Chaos, NoPromiseIsBrokenAndAllWorkEnds) {
    std::int64_t first = GetParam();
    std::int64_t last = first + 24;
    if (const char* range = std::getenv("HOLDFAST_SEEDS")) {
        if (GetParam() > 0) return;
        first = parse_integer(split(range, '-').front()).value();
        last = parse_integer(split(range, '-').back()).value();
    }
    for (std::int64_t seed = first; seed <= last; ++seed) {
        World world(seed);
        try {
            live_through(world);
        } catch (const std::exception& breach) {
            ADD_FAILURE() << "seed " << seed << ": " << breach.what() << "\n" << world.log_tail();
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Seeds, Chaos, testing::Values(0, 25, 50, 75));

TEST(Simulation, ASeedRepeatsItself) {
    World one(7);
    World again(7);
    World other(8);
    const std::string story = live_through(one);
    EXPECT_EQ(story, live_through(again));
    EXPECT_NE(story, live_through(other));
}

TEST(Simulation, NoticesAClientThatForgetsWhatItRan) {
    World world;
    world.add_site({{}});
    world.start_client();
    ASSERT_TRUE(world.run_until([&] { return world.computer.on(0) != nullptr; }));
    world.computer.on(0)->hung = true;
    world.kill_client();
    world.disk.lose_unsynced();  // as a power cut would, but with the process left alive
    world.start_client();
    EXPECT_THROW(world.run_for(9s), Breach);
}

}  // namespace
}  // namespace holdfast::sim
