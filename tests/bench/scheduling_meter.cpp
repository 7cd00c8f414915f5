#include "tests/bench/scheduling_meter.h"

#include <algorithm>
#include <cmath>

namespace holdfast::sim {
namespace {

double speed_of(const Gpu& gpu) {
    return gpu.card.peak_flops / 1e13;
}

bool suits(const World& world, const Site& site, const App& app, const Gpu& gpu) {
    const auto& all = world.settings.options.exclusions;
    const bool excluded = std::any_of(all.begin(), all.end(), [&](const Exclusion& one) {
        return one.project_url == site.url && one.device == gpu.card.id && (one.app.empty() || one.app == app.name);
    });
    return app.usage.on_cards() && !excluded && app.duration / speed_of(gpu) <= app.deadline / 2;
}

bool uses(const Site& site, bool on_cards) {
    return std::any_of(site.apps.begin(), site.apps.end(),
                       [&](const App& app) { return app.usage.on_cards() == on_cards; });
}

}  // namespace

Meter::Meter(World& world) : world_(world) {
    for (auto& [url, site] : world.internet.sites) {
        for (const App& app : site.apps) {
            site_of_app_[app.name] = &site;
            auto& cards = books_[&site].suits[app.name];
            for (const Gpu& gpu : world.computer.gpus) cards.push_back(suits(world, site, app, gpu));
        }
        site.edit_reply = [this, &from = site](const SchedulerReply& reply) { replied(from, reply); };
    }
}

int Meter::limit_of(const Site& site, const App& app) const {
    const AppConfig& config = world_.settings.app_configs.at(directory_name(site.url));
    return !config.apps.empty() && config.apps[0].name == app.name ? config.apps[0].max_concurrent : INT32_MAX;
}

Meter::Census Meter::count_processes() {
    Census census;
    for (const auto& [pid, process] : world_.computer.processes) {
        if (process.paused) continue;
        census.loaded.insert(process.task);
        if (process.cue) continue;
        const Site* site = site_of_app_.at(process.app.name);
        ++census.by_app[process.app.name];
        ++census.by_site[site];
        census.busy.insert(process.cards.begin(), process.cards.end());
        const Usage& usage = process.app.usage;
        (usage.on_cards() ? census.card_cpus : census.cpus) += usage.cpus;
        (usage.on_cards() ? books_[site].card_work : books_[site].cpu_work) +=
            usage.on_cards() ? usage.cards * process.speed : usage.cpus;
    }
    return census;
}

bool Meter::has_waiting(const Site& site, const App& app, const Census& census) const {
    const std::string directory = directory_name(site.url) + "/";
    return std::any_of(site.in_progress.begin(), site.in_progress.end(), [&](const std::string& task) {
        return site.apps[site.sent.at(task)].name == app.name && !census.loaded.contains(task) &&
               world_.disk.files.contains(directory + task + "_in") &&
               !world_.disk.files.contains(directory + task + "_out");
    });
}

bool Meter::is_obtainable(const Site& site, const App& app, const Census& census) const {
    const auto running = [](const auto& counts, const auto& key) { return counts.contains(key) ? counts.at(key) : 0; };
    const int most = world_.settings.app_configs.at(directory_name(site.url)).project_max_concurrent;
    if (running(census.by_app, app.name) >= limit_of(site, app)) return false;
    if (most > 0 && running(census.by_site, &site) >= most) return false;
    return (!site.down && site.can_send()) || has_waiting(site, app, census);
}

void Meter::sample() {
    Census census = count_processes();

    for (const auto& [url, site] : world_.internet.sites) {
        if (site.down) books_[&site].last_down = world_.timeline.now().wall;
    }
    // Each idle device is given a task in thought, so that a limit with room for one does not count for several.
    const auto give_task = [&](const auto& fits) -> const App* {
        for (const auto& [url, site] : world_.internet.sites) {
            for (const App& app : site.apps) {
                if (!fits(site, app) || !is_obtainable(site, app, census)) continue;
                ++census.by_app[app.name];
                ++census.by_site[&site];
                return &app;
            }
        }
        return nullptr;
    };
    for (std::size_t card = 0; card < world_.computer.gpus.size(); ++card) {
        const bool busy = census.busy.contains(world_.computer.gpus[card].card.id);
        const bool idle = !busy && give_task([&](const Site& site, const App& app) -> bool {
            return books_[&site].suits[app.name][card];
        });
        marks_.cards.possible += busy || idle ? 1 : 0;
        marks_.cards.idle += idle ? 1 : 0;
        if (!idle || !world_.client().state().devices.contains(world_.computer.gpus[card].card.id)) continue;
        const auto reason = world_.why_idle(static_cast<int>(card));
        ++marks_.idle_reasons[fmt::format("cards, {}", reason ? name_of(reason->why) : "starting")];
    }
    const double left = world_.computer.cpus - std::floor(census.card_cpus + 1e-6);
    share_ideally(left);
    double taken = census.cpus;
    while (const App* app = give_task(
               [&](const Site&, const App& one) { return !one.usage.on_cards() && taken + one.usage.cpus <= left; })) {
        taken += app->usage.cpus;
        if (world_.echoes_log) note_idle_cpus(*site_of_app_.at(app->name));
    }
    marks_.cpus.possible += taken;
    marks_.cpus.idle += taken - census.cpus;
}

void Meter::note_idle_cpus(const Site& site) {
    const Project* project = world_.client().find_project(site.url);
    if (!project) return;
    const Reason reason = world_.client().view(*project).not_asking.at(Resource(resource::cpu));
    ++marks_.idle_reasons[fmt::format("CPUs, {}, {}", site.url, name_of(reason.why))];
}

void Meter::replied(const Site& site, const SchedulerReply& reply) {
    Books& books = books_[&site];
    for (const ReportedTask& task : site.requests.back().reported) {
        const WallTime deadline = site.deadlines.at(task.name);
        const bool in_time = task.outcome.succeeded() && task.outcome.time <= deadline;
        ++marks_.tasks;
        books.finished_apps.insert(task.version.app);
        if (in_time && world_.timeline.now().wall <= deadline) continue;
        ++(in_time && books.last_down > task.outcome.time ? marks_.held_up : marks_.missed);
    }
    for (const bool on_cards : {true, false}) {
        const auto is_of_kind = [&](const VersionSpec& version) { return version.usage.on_cards() == on_cards; };
        if (std::any_of(reply.versions.begin(), reply.versions.end(), is_of_kind)) weigh_queue(on_cards);
    }
}

// A task's length is known as its project's estimate until one of its kind has been reported, and as their mean after.
void Meter::weigh_queue(bool on_cards) {
    std::map<std::string, Seconds> done;
    for (const auto& [number, slot] : world_.disk.slots) done[slot.task] = slot.checkpoint;
    for (const auto& [pid, process] : world_.computer.processes) {
        done[process.task] = process.work + (process.paused ? 0s : (world_.now() - process.counted) * process.speed);
    }
    double capacity = on_cards ? 0 : world_.computer.cpus;
    for (const Gpu& gpu : world_.computer.gpus) capacity += on_cards ? speed_of(gpu) : 0;
    const double devices = on_cards ? static_cast<double>(world_.computer.gpus.size()) : world_.computer.cpus;
    const Preferences& preferences = world_.settings.preferences;
    const Seconds buffer = 24h * (preferences.work_buf_min_days + preferences.work_buf_additional_days) * capacity;
    for (const bool in_truth : {true, false}) {
        Seconds queued{};
        Seconds longest{};
        for (const auto& [url, site] : world_.internet.sites) {
            for (const std::string& task : site.in_progress) {
                const App& app = site.apps[site.sent.at(task)];
                if (app.usage.on_cards() != on_cards || site.uploads.contains(task + "_out") ||
                    world_.disk.files.contains(directory_name(url) + "/" + task + "_out"))
                    continue;
                const double bias = books_[&site].finished_apps.contains(app.name) ? 1 : std::min(1.0, app.estimate);
                const Seconds whole = in_truth ? app.duration_of(task) : app.duration * bias;
                const double left = done.contains(task) ? std::max(0.0, 1 - done[task] / app.duration_of(task)) : 1;
                queued += whole * left * (on_cards ? app.usage.cards : app.usage.cpus);
                longest = std::max(longest, whole);
            }
        }
        double& most = in_truth ? marks_.fill_in_truth : marks_.fill_as_known;
        const double fill = queued / (buffer + longest * devices);
        if (world_.echoes_log && !in_truth && fill > 1)
            fmt::print("-- the queue for {} is {:.2f} of what it may be\n", on_cards ? "cards" : "CPUs", fill);
        most = std::max(most, fill);
    }
}

// A scheduler with no queue and no deadlines, which gives each device at each moment to the project that is owed most,
// among those that have work just then. Where it cannot meet the shares, they count as ones that cannot be met.
// A card does ten thousand times the work of a CPU, so the CPUs go to the projects that have no use for cards.
void Meter::share_ideally(double cpus) {
    std::map<const Site*, double> running;
    const auto give = [&](std::optional<std::size_t> card, double work) {
        const Site* best = nullptr;
        double best_tasks = 0;
        for (const auto& [url, site] : world_.internet.sites) {
            if (site.share <= 0 || site.down || !site.has_work || uses(site, true) != card.has_value()) continue;
            const int most = world_.settings.app_configs.at(directory_name(url)).project_max_concurrent;
            double tasks = 0;
            bool fits = true;  // the server chooses the application, so each must
            for (const App& app : site.apps) {
                if (app.usage.on_cards() != card.has_value()) continue;
                tasks = std::max(tasks, 0.5 / (card ? app.usage.cards : app.usage.cpus));
                fits &= (!card || books_[&site].suits[app.name][*card]) &&
                        running[&site] + tasks <= std::min(most > 0 ? most : INT32_MAX, limit_of(site, app));
            }
            if (!fits || (best && books_[best].ideal_work / best->share <= books_[&site].ideal_work / site.share))
                continue;
            best = &site;
            best_tasks = tasks;
        }
        if (!best) return;
        running[best] += best_tasks;
        books_[best].ideal_work += work;
    };
    for (std::size_t half = 0; half < 2 * world_.computer.gpus.size(); ++half)
        give(half / 2, speed_of(world_.computer.gpus[half / 2]) / 2);
    for (int half = 0; half < 2 * cpus; ++half) give(std::nullopt, 0.5);
}

std::optional<double> Meter::share_error(bool on_cards) const {
    const auto error = [&](double Books::* work) -> std::optional<double> {
        std::vector<std::pair<double, double>> each;
        double shares = 0;
        double total = 0;
        for (const auto& [site, books] : books_) {
            if (site->share <= 0 || uses(*site, true) != on_cards) continue;
            each.emplace_back(site->share, books.*work);
            shares += site->share;
            total += books.*work;
        }
        if (each.size() < 2 || total == 0) return std::nullopt;
        double most = 0;
        for (const auto& [share, done] : each) most = std::max(most, 100 * std::abs(done / total - share / shares));
        return most;
    };
    const auto ideal = error(&Books::ideal_work);
    return ideal && *ideal < 0.5 ? error(on_cards ? &Books::card_work : &Books::cpu_work) : std::nullopt;
}

Marks Meter::marks() const {
    Marks marks = marks_;
    for (const auto& [url, site] : world_.internet.sites) {
        for (const std::string& task : site.in_progress) {
            if (site.deadlines.at(task) > world_.timeline.now().wall) continue;
            const Task& held = world_.task(task);
            const bool in_time = held.outcome && held.outcome->succeeded() && held.outcome->time <= held.spec.deadline;
            ++(in_time && books_.at(&site).last_down > held.outcome->time ? marks.held_up : marks.missed);
        }
    }
    marks.share_error = std::max(share_error(true), share_error(false));
    return marks;
}

}  // namespace holdfast::sim
