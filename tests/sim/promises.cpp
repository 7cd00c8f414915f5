#include "tests/sim/promises.h"

#include <algorithm>

#include "tests/sim/breach.h"

namespace holdfast::sim {
namespace {

bool has_queue_for_cards(const Control& client) {
    const auto& tasks = client.state().tasks;
    return std::any_of(tasks.begin(), tasks.end(), [&](const auto& entry) {
        const TaskView view = client.view(entry.second);
        return view.reason && view.reason->why == Why::queued && view.usage.on_cards() &&
               entry.second.spec.only_device.empty();
    });
}

// The longest that a reason about the tasks may outlive the fact, or nothing while it is borne out.
std::optional<Seconds> doubt_about_tasks(const Control& client, const Device& device, Why why) {
    const State& state = client.state();
    const auto if_no_task = [&](const auto& fits) {
        const bool any = std::any_of(state.tasks.begin(), state.tasks.end(), [&](const auto& entry) {
            const Task& task = entry.second;
            return task.stage <= Stage::computing && state.versions.at(task.version).spec.usage.on_cards() &&
                   fits(task);
        });
        return any ? std::nullopt : std::optional<Seconds>(1min);
    };
    const Settings& settings = client.settings();
    switch (why) {
        case Why::downloading: return if_no_task([](const Task& task) { return task.stage == Stage::downloading; });
        case Why::delayed: return if_no_task([&](const Task& task) { return task.not_before > client.now().mono; });
        case Why::being_judged: return if_no_task([](const Task& task) { return task.running; });
        case Why::waiting_for_own_card:
            return if_no_task([&](const Task& task) {
                return !task.home.empty() && std::count(task.home.begin(), task.home.end(), device.card.id) == 0;
            });
        case Why::trying_another_card: return if_no_task([](const Task& task) { return !task.attempts.avoid.empty(); });
        case Why::card_reserved:
            return if_no_task([&](const Task& task) { return client.view(task).activity == Activity::waiting; });
        case Why::max_concurrent:
            return if_no_task([&](const Task& task) {
                return settings.app_configs.contains(directory_name(state.projects.at(task.project).url));
            });
        case Why::version_excluded:
            return settings.options.exclusions.empty() ? std::optional<Seconds>(1min) : std::nullopt;
        default: return std::nullopt;
    }
}

}  // namespace

std::optional<Seconds> Promises::doubt(const Control& client, const Device& device, Why why) const {
    const auto unless = [](bool fact, Seconds grace) { return fact ? std::nullopt : std::optional(grace); };
    const auto gpu = std::find_if(computer_.gpus.begin(), computer_.gpus.end(),
                                  [&](const Gpu& one) { return one.card.id == device.card.id; });
    if (gpu == computer_.gpus.end()) return std::nullopt;
    const bool has_process =
        std::any_of(computer_.processes.begin(), computer_.processes.end(), [&](const auto& entry) {
            const auto& locks = entry.second.locks;
            const auto& cards = entry.second.cards;
            return std::count(cards.begin(), cards.end(), device.card.id) > 0 ||
                   std::any_of(locks.begin(), locks.end(),
                               [&](const CardShare& lock) { return lock.card.id == device.card.id; });
        });
    const bool sound = computer_.works(*gpu) && !computer_.driver_upgraded;
    const ClientRecord& modes = client.state().client;
    const MonoTime now = client.now().mono;
    const auto is_down = [](const auto& site) { return site.second.down; };
    // A task that was told to stop keeps its reason until it has gone, which may take a minute.
    switch (why) {
        case Why::preparing:
        case Why::card_suspect:
        case Why::queued:
        case Why::starting: return 1min;
        case Why::card_full:
        case Why::card_memory_in_use:
        case Why::sharing_less: return unless(has_process, 1min);
        case Why::card_out:
        case Why::card_absent: return unless(!sound || has_process, 61min);
        case Why::card_occupied: return unless(gpu->full, 61min);
        case Why::card_locked: return unless(gpu->locked_by_another || has_process, 1min);
        case Why::card_paused: return unless(device.mode == DeviceMode::paused, 1min);
        case Why::card_draining: return unless(device.mode == DeviceMode::draining, 1min);
        case Why::card_excluded: return unless(device.mode == DeviceMode::excluded, 1min);
        case Why::card_wanted: return unless(gpu->wanted, 1min);
        case Why::asleep: return unless(computer_.is_falling_asleep(), 1min);
        case Why::storage_failing: return unless(disk_.full || computer_.start_error != 0, 1min);
        case Why::network_suspended: return unless(modes.network.at(now) == RunMode::never, 1min);
        case Why::computing_suspended: return unless(modes.computing.at(now) == RunMode::never, 1min);
        case Why::gpus_suspended: return unless(modes.gpus.at(now) == RunMode::never, 1min);
        case Why::on_battery: return unless(computer_.on_battery, 2min);
        // A start that was called off in this turn is planned again in the next.
        case Why::no_tasks:
        case Why::project_had_no_work: return unless(!has_queue_for_cards(client), 1ms);
        case Why::no_projects: return unless(client.state().projects.empty(), 1min);
        case Why::project_unreachable:
            return unless(internet_.loss > 0 || std::any_of(internet_.sites.begin(), internet_.sites.end(), is_down),
                          25h);
        default: return doubt_about_tasks(client, device, why);
    }
}

void Promises::check(const Control& client) {
    const State& state = client.state();
    const MonoTime now = client.now().mono;
    for (const auto& [id, device] : state.devices) {
        const DeviceView view = client.view(device);
        require(view.used <= whole_card, id + " is over-committed");
        const bool in_use = std::any_of(view.tasks.begin(), view.tasks.end(), [&](TaskId task) {
            return client.view(state.tasks.at(task)).activity == Activity::running;
        });
        require(in_use != view.reason.has_value(), id + " is idle with no reason, or has one while it works");

        // A task for several cards may keep this one idle for a reason that concerns another.
        const bool of_another = view.reason && name_of(view.reason->why).starts_with("card_") &&
                                !view.reason->subject.empty() && view.reason->subject != label(device);
        const auto grace = view.reason && !of_another ? doubt(client, device, view.reason->why) : std::nullopt;
        if (const auto old = untrue_since_.find(id); old != untrue_since_.end() && old->second.first != grace)
            untrue_since_.erase(old);
        if (grace && now - untrue_since_.try_emplace(id, *grace, now).first->second.second >= *grace)
            throw Breach(id + " is idle for a reason that does not hold: " + std::string(name_of(view.reason->why)));
    }
}

}  // namespace holdfast::sim
