#include "client/policy/fetch.h"

#include <algorithm>
#include <cmath>

#include "client/policy/cards.h"
#include "client/policy/usage.h"

namespace holdfast {
namespace {

using namespace std::chrono_literals;

struct Buffer {
    Seconds least;
    Seconds most;
};

Buffer buffer_of(const Preferences& preferences) {
    const Seconds least = std::max<Seconds>(preferences.work_buf_min_days * 24h, 3min);
    return {least, least + std::max(0.0, preferences.work_buf_additional_days) * 24h};
}

std::optional<Reason> waiting_out(const std::map<Resource, Backoff>& backoffs, const Resource& resource, Why why,
                                  const Project& project, MonoTime now) {
    const auto found = backoffs.find(resource);
    if (found == backoffs.end() || found->second.until <= now) return std::nullopt;
    return Reason{why, project.title(), {}, found->second.until};
}

std::optional<Reason> standing_refusal(const Snapshot& snapshot, const Project& project, const Resource& resource) {
    const auto lists = [&](const std::vector<Resource>& all) {
        return std::count(all.begin(), all.end(), resource) > 0;
    };
    // The hours for the network may all lie outside those for computing.
    const auto& stopped = snapshot.computing_stopped;
    if (stopped && !(stopped->why == Why::outside_hours && stopped->until)) return stopped;
    if (snapshot.starts_stopped) return snapshot.starts_stopped;
    if (snapshot.gpus_stopped && resource != resource::cpu) return snapshot.gpus_stopped;
    if (project.suspended) return Reason{Why::project_suspended, project.title()};
    if (project.no_new_work) return Reason{Why::no_new_work, project.title()};
    if (project.ended) return Reason{Why::project_ended, project.title()};
    if (lists(project.preferences.unwanted)) return Reason{Why::resource_unwanted, project.title()};
    const AppInfo* own = app_info_of(snapshot.settings, project);
    if (own && std::none_of(own->versions.begin(), own->versions.end(), [&](const AppInfo::Version& listed) {
            return listed.defect.empty() && listed.spec.usage.resource == resource;
        })) {
        return Reason{Why::no_program, fmt::format("{} work of {}", resource, project.title())};
    }
    if (!own && lists(project.without_apps)) return Reason{Why::project_has_no_apps, project.title()};
    if (project.failed_downloads.until > snapshot.now.mono) {
        return Reason{Why::downloads_failing, project.title(), {}, project.failed_downloads.until};
    }
    return waiting_out(project.no_work, resource, Why::project_had_no_work, project, snapshot.now.mono);
}

// The gap in the lanes that the project may use. Empty if there are none.
std::optional<Want> shortage(const Snapshot& snapshot, const Forecast& forecast, const Project& project,
                             const Resource& resource, const Buffer& buffer) {
    std::optional<Want> want;
    double instances = 0;
    for (const Lane& lane : forecast.lanes) {
        if (lane.resource != resource || (lane.device && is_excluded(snapshot.settings, project, *lane.device)))
            continue;
        const double idle = lane.instances - lane.filled < 1e-3 ? 0 : lane.instances - lane.filled;
        if (!want) want = Want{.request = {.delay = lane.busy}};
        want->request.work +=
            std::max(std::max(buffer.most - lane.busy, Seconds()) * lane.instances, buffer.most * idle);
        want->request.idle_instances += idle;
        want->request.delay = idle > 0 ? Seconds() : std::min(want->request.delay, lane.busy);
        want->pressing |= idle > 0 || lane.busy < buffer.least;
        instances += lane.instances;
    }
    if (const int limit = project_limit(snapshot.settings, project); want && limit > 0 && limit < instances) {
        want->request.work = std::min(want->request.work, buffer.most * limit);
    }
    return want;
}

// More of a restricted version would fill nothing, and a server cannot be told which version to send.
void respect_restrictions(const Snapshot& snapshot, const Forecast& forecast, const Project& project,
                          const Resource& resource, const Buffer& buffer, Want& want) {
    for (const auto& [id, drain] : forecast.drains) {
        const AppVersion& version = snapshot.version(id);
        if (!drain.restriction || version.project != project.id || version.spec.usage.resource != resource) continue;
        if (drain.time < buffer.least) {
            want.request.work = std::min(want.request.work, (buffer.most - drain.time) * drain.instances);
            continue;
        }
        const auto wait = waiting_out(project.no_other_work, resource, Why::backlog_stuck, project, snapshot.now.mono);
        if (wait || want.request.idle_instances == 0) {
            want.refusal = wait.value_or(Reason{Why::backlog_stuck, project.title()});
            want.refusal->detail = describe(*drain.restriction, snapshot.now.mono);
        }
        want.request = {.work = 1s, .idle_instances = std::min(1.0, want.request.idle_instances)};
        want.hoping_for_other = true;
        return;
    }
}

Want want_of(const Snapshot& snapshot, const Forecast& forecast, const Project& project, const Resource& resource) {
    if (auto refusal = standing_refusal(snapshot, project, resource)) return {.refusal = refusal};
    const Buffer buffer = buffer_of(snapshot.settings.preferences);
    auto want = shortage(snapshot, forecast, project, resource, buffer);
    if (!want) return {.refusal = Reason{Why::no_usable_card, project.title()}};
    if (want->request.work < 1s) return {.refusal = Reason{Why::buffer_full}};
    if (project.preferences.resource_share <= 0) {
        if (want->request.idle_instances == 0) return {.refusal = Reason{Why::backup_project, project.title()}};
        want->request.work = 1s;
    }
    if (snapshot.settings.options.fetch_minimal_work) {
        if (want->request.idle_instances == 0) return {.refusal = Reason{Why::buffer_full}};
        want->request.work = 1s;
    }
    respect_restrictions(snapshot, forecast, project, resource, buffer, *want);
    return want->refusal ? Want{.refusal = want->refusal} : *want;
}

Seconds doubled(Seconds first, int failures, Seconds most) {
    return std::min(first * std::exp2(std::clamp(failures - 1, 0, 30)), most);
}

}  // namespace

Wants wants_from(const Snapshot& snapshot, const Forecast& forecast, const Project& project, double disk_room) {
    Wants wants{{Resource(resource::cpu), {}}};
    for (const auto& [id, device] : snapshot.state.devices) wants.try_emplace(device.card.resource);
    for (auto& [resource, want] : wants) {
        want = want_of(snapshot, forecast, project, resource);
        if (!want.refusal && disk_room <= 0) want = {.refusal = Reason{Why::disk_full}};
    }
    return wants;
}

double disk_room(const Preferences& preferences, double total_bytes, double free_bytes, double used_bytes) {
    constexpr double gib = 1 << 30;
    double room = free_bytes - preferences.disk_min_free_gb * gib;
    if (preferences.disk_max_used_gb > 0) room = std::min(room, preferences.disk_max_used_gb * gib - used_bytes);
    if (preferences.disk_max_used_pct > 0) {
        room = std::min(room, total_bytes * preferences.disk_max_used_pct / 100 - used_bytes);
    }
    return room;
}

std::optional<Reason> contact_barred(const Project& project, MonoTime now) {
    if (project.contact.until > now && project.contact.until >= project.server_delay_until) {
        return Reason{Why::project_unreachable, project.title(), project.contact_error, project.contact.until};
    }
    if (project.server_delay_until > now)
        return Reason{Why::server_delay, project.title(), {}, project.server_delay_until};
    return std::nullopt;
}

WallTime report_due(const Snapshot& snapshot, const Task& task) {
    const bool at_once = task.spec.report_immediately || snapshot.settings.options.report_results_immediately ||
                         snapshot.project(task.project).no_new_work || snapshot.settings.options.exit_when_idle ||
                         (snapshot.computing_stopped && snapshot.computing_stopped->why == Why::stopping) ||
                         tuning_of(snapshot, snapshot.version(task.version)).report_immediately;
    // A time of ending that lies ahead means that the clock has been set back.
    if (at_once || task.outcome->time > snapshot.now.wall) return snapshot.now.wall;
    return std::min<WallTime>(task.outcome->time + 1h, task.spec.deadline - 24h);
}

Seconds contact_backoff(int failures, double chance) {
    return doubled(60s, failures, 4h) * (0.5 + chance / 2);
}

Seconds no_work_backoff(int failures, double chance) {
    return doubled(10min, failures, 24h) * (0.5 + chance);
}

Seconds transfer_backoff(int failures, double chance) {
    return doubled(60s, failures, 6h) * (0.5 + chance / 2);
}

}  // namespace holdfast
