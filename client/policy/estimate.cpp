#include "client/policy/estimate.h"

#include <algorithm>
#include <cmath>

#include "client/policy/cards.h"
#include "client/policy/usage.h"

namespace holdfast {
namespace {

// A server's figure is for the best card. This is how many times longer another takes.
double slowness(const Snapshot& snapshot, const Device* device) {
    if (!device || device->card.peak_flops <= 0) return 1;
    const Device* best = best_card(snapshot, device->card.resource);
    return best && best->card.peak_flops > 0 ? best->card.peak_flops / device->card.peak_flops : 1;
}

double promised_flops(const Snapshot& snapshot, const AppVersion& version) {
    return version.spec.flops > 0 ? version.spec.flops : snapshot.host.cpu_flops;
}

}  // namespace

double seconds_per_flop(const Snapshot& snapshot, const AppVersion& version, const Device* device) {
    const double measured = snapshot.pairing(version.id, device ? device->card.id : cpu_device).seconds_per_flop;
    return measured > 0 ? measured : slowness(snapshot, device) / promised_flops(snapshot, version);
}

Progress progress_of(const Snapshot& snapshot, const Task& task) {
    const auto run = snapshot.runs.find(task.id);
    if (run == snapshot.runs.end()) return task.saved;
    Progress progress = run->second.progress;
    progress.elapsed = run->second.elapsed(snapshot.now.mono);
    return progress;
}

Seconds time_left(const Snapshot& snapshot, const Task& task, const Device* device) {
    if (task.stage > Stage::computing) return {};
    const AppVersion& version = snapshot.version(task.version);
    const Seconds whole(task.spec.fpops_estimate * seconds_per_flop(snapshot, version, device));
    const Progress progress = progress_of(snapshot, task);
    const double done = progress.fraction;
    if (done <= 0) return std::max(whole - progress.elapsed, whole / 10);

    // Trust the task's own pace more as it gets further.
    const double trust = tuning_of(snapshot, version).fraction_done_exact ? 1 : std::sqrt(done);
    return (1 - done) * (trust * progress.elapsed / done + (1 - trust) * whole);
}

const Device* likely_card(const Snapshot& snapshot, const Task& task) {
    const Usage& usage = snapshot.version(task.version).spec.usage;
    if (!usage.on_cards()) return nullptr;
    const auto& devices = snapshot.state.devices;
    const auto run = snapshot.runs.find(task.id);
    if (run != snapshot.runs.end() && !run->second.claims.empty()) return &devices.at(run->second.claims[0].card);
    const auto home = devices.find(task.home.empty() ? task.spec.only_device : task.home[0]);
    return home != devices.end() ? &home->second : best_card(snapshot, usage.resource);
}

Seconds time_limit(const Snapshot& snapshot, const Task& task, const Device* device) {
    const AppVersion& version = snapshot.version(task.version);
    // A slip in the <flops> of app_info.xml must not cost a task.
    const double flops = version.own ? std::min(promised_flops(snapshot, version), snapshot.host.cpu_flops)
                                     : promised_flops(snapshot, version);
    const Seconds limit(task.spec.fpops_bound / flops);
    if (limit < Seconds(120)) return std::chrono::hours(12);  // a project's mistake, which the stock client forgives
    return limit * std::max(1.0, slowness(snapshot, device));
}

double learn_speed(double seconds_per_flop, const Task& task) {
    if (task.spec.fpops_estimate <= 0 || task.saved.elapsed <= Seconds()) return seconds_per_flop;
    const double seen = task.saved.elapsed.count() / task.spec.fpops_estimate;
    return seconds_per_flop > 0 ? seconds_per_flop + (seen - seconds_per_flop) / 4 : seen;
}

double charged_flops(const Snapshot& snapshot, const Run& run) {
    double flops = run.usage.cpus * snapshot.host.cpu_flops;
    for (const Claim& claim : run.claims) {
        flops += snapshot.state.devices.at(claim.card).card.peak_flops * static_cast<double>(claim.share) / whole_card;
    }
    return flops;
}

double recent_work(const Settings& settings, const Project& project, WallTime now) {
    const double days = settings.options.rec_half_life_days > 0 ? settings.options.rec_half_life_days : 10;
    const double age = std::max(0.0, (now - project.recent_work_time).count());
    return project.recent_work * std::exp2(-age / (days * 86400));
}

double share_fraction(const State& state, const Project& project) {
    double all = 0;
    for (const auto& [id, other] : state.projects) all += other.preferences.resource_share;
    return all > 0 ? project.preferences.resource_share / all : 1;
}

std::map<ProjectId, double> standings(const Snapshot& snapshot) {
    std::map<ProjectId, double> work;
    for (const auto& [id, project] : snapshot.state.projects) {
        work[id] = 1 + recent_work(snapshot.settings, project, snapshot.now.wall);
    }
    for (const auto& [id, run] : snapshot.runs) {
        const Task& task = snapshot.task(id);
        const Seconds whole = run.elapsed(snapshot.now.mono) + time_left(snapshot, task, likely_card(snapshot, task));
        work[task.project] += charged_flops(snapshot, run) * whole.count();
    }
    for (auto& [id, standing] : work) standing /= std::max(snapshot.project(id).preferences.resource_share, 1e-30);
    return work;
}

}  // namespace holdfast
