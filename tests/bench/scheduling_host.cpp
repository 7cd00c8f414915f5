#include "tests/bench/scheduling_host.h"

#include <algorithm>
#include <cmath>

namespace holdfast::sim {
namespace {

template <class T>
T one_of(Timeline& dice, std::initializer_list<T> all) {
    return all.begin()[dice.below(all.size())];
}

// Evenly on a logarithmic scale.
double scaled(Timeline& dice, double least, double most) {
    return least * std::pow(most / least, dice.uniform());
}

App random_app(World& world, const std::string& name, bool on_cards, bool wild) {
    Timeline& dice = world.timeline;
    App app{.name = name, .tasks = INT32_MAX, .deadline = 24h * one_of(dice, {1, 2, 3, 5, 7, 10, 14}), .spread = 0.15};
    app.duration = std::min<Seconds>(1h * scaled(dice, 1, 36), app.deadline / 8);
    app.checkpoint_every = dice.one_in(10) ? 0s : Seconds(1h) * scaled(dice, 0.25, 1);
    app.estimate = wild ? scaled(dice, 0.2, 5) : scaled(dice, 0.58, 1.7);
    app.usage.cards = dice.one_in(4) ? 0.5 : 1;
    app.usage.cpus = one_of(dice, {0.1, 0.1, 0.2, 1.0});
    if (!on_cards) app.usage = {.cpus = dice.one_in(5) ? std::min(4.0, std::ceil(world.computer.cpus / 2.0)) : 1.0};
    return app;
}

void add_outages(World& world, bool& flag, bool during, Seconds time) {
    Timeline& dice = world.timeline;
    const Seconds usual_gap = 24h * one_of(dice, {4, 10, 30});
    for (Seconds start = usual_gap * 2 * dice.uniform(); start < time; start += usual_gap * 2 * dice.uniform()) {
        dice.after(start, [&flag, during] { flag = during; });
        start += 1h * scaled(dice, 0.25, 48);
        dice.after(start, [&flag, during] { flag = !during; });
    }
}

void add_project(World& world, int number, bool wild, Seconds time) {
    Timeline& dice = world.timeline;
    const std::string name = fmt::format("p{}", number);
    const bool has_cards = number == 0 || !dice.one_in(4);
    std::vector<App> apps;
    if (has_cards) apps.push_back(random_app(world, name + "gpu", true, wild));
    if (has_cards && dice.one_in(4)) apps.push_back(random_app(world, name + "other", true, wild));
    if (!has_cards || dice.one_in(3)) apps.push_back(random_app(world, name + "cpu", false, wild));

    Site& site = world.add_site(apps, fmt::format("http://{}.test/", name));
    const auto cards = static_cast<int>(world.computer.gpus.size());
    site.share = number > 0 && dice.one_in(8) ? 0 : one_of(dice, {10, 50, 100, 100, 100, 200, 500});
    site.request_delay = one_of<Seconds>(dice, {7s, 31s, 60s, 5min});
    site.keeps_requests = false;
    site.card_flops = 0;
    for (const Gpu& card : world.computer.gpus) site.card_flops = std::max(site.card_flops, card.card.peak_flops);
    if (dice.one_in(6)) site.most_in_progress = 4 * cards + 2 * world.computer.cpus;
    add_outages(world, site.down, true, time);
    add_outages(world, site.has_work, false, time);

    AppConfig& config = world.settings.app_configs[name + ".test"];
    if (dice.one_in(8)) config.project_max_concurrent = 1 + dice.below(cards + 1);
    if (dice.one_in(8)) config.apps = {{.name = apps.back().name, .max_concurrent = 1 + dice.below(cards)}};
    if (has_cards && cards > 1 && dice.one_in(5)) {
        world.settings.options.exclusions.push_back({.project_url = site.url,
                                                     .device = world.computer.gpus[dice.below(cards)].card.id,
                                                     .app = dice.one_in(2) ? apps.front().name : ""});
    }
}

}  // namespace

void populate(World& world, Seconds time) {
    Timeline& dice = world.timeline;
    world.checks_promises = false;
    world.computer.stride = 30min;
    world.computer.gpus.clear();
    const int cards = 1 + dice.below(8);
    for (int index = 0; index < cards; ++index) {
        const int model = dice.below(3);
        world.computer.gpus.push_back(
            gpu(index, fmt::format("model {}", model), 8 << model, 7 + model, 5e12 * (1 << model)));
    }
    world.computer.cpus = cards + one_of(dice, {1, 2, 4});
    Settings& settings = world.settings;
    settings.options.use_all_gpus = true;
    settings.options.report_results_immediately = dice.one_in(4);
    settings.preferences.work_buf_min_days = one_of(dice, {0.01, 0.1, 0.1, 0.1, 0.5, 1.0, 3.0});
    settings.preferences.work_buf_additional_days = one_of(dice, {0.0, 0.1, 0.5, 0.5, 0.5, 2.0});
    settings.preferences.leave_apps_in_memory = dice.one_in(2);
    const bool wild = dice.one_in(4);
    for (int number = 0, count = 1 + dice.below(6); number < count; ++number) add_project(world, number, wild, time);
}

bool are_estimates_fair(const World& world) {
    for (const auto& [url, site] : world.internet.sites) {
        for (const App& app : site.apps) {
            if (app.estimate * 2 < 1 + app.spread || app.estimate > 2 * (1 - app.spread)) return false;
        }
    }
    return true;
}

}  // namespace holdfast::sim
