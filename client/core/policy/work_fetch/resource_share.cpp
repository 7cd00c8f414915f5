// Whether a project has had more or less of a resource than is its due, given what the others are able to use.
#include <algorithm>

#include "client/core/policy/runtime_estimate.h"
#include "client/core/policy/work_fetch/work_fetch.h"

namespace holdfast {
namespace {

constexpr Seconds lately = 3 * 24h;

bool is_current(const Snapshot& snapshot, VersionId version, const TypicalTask& typical) {
    const auto is_of_version = [&](TaskId task) { return snapshot.task(task).version == version; };
    return snapshot.now.wall - typical.received < lately || snapshot.queue.backlogs.contains(version) ||
           std::ranges::any_of(snapshot.queue.begun, is_of_version);
}

// The part of the resource that the version could keep busy, were it alone.
double reach_of(const Snapshot& snapshot, const Forecast& forecast, const AppVersion& version) {
    const Flow flow = flow_of(snapshot, forecast.lanes, version);
    double all = 0;
    for (const Lane& lane : forecast.lanes)
        all += lane.resource == version.spec.usage.resource ? lane.instances * lane.peak() : 0;
    double instances = 0;
    double peak = 0;
    for (const Outlet& outlet : flow.outlets) {
        instances += forecast.lanes[outlet.lane].instances;
        peak += forecast.lanes[outlet.lane].instances * forecast.lanes[outlet.lane].peak();
    }
    return peak > 0 ? peak / all * flow.instances / instances : 0;
}

// Its part of the recent work, less the part that it is due.
double lead_of(const Snapshot& snapshot, const Forecast& forecast, const Project& project, const Resource& resource) {
    std::map<ProjectId, double> reaches;
    double own_reach = 0;
    for (const auto& [id, typical] : snapshot.queue.typical_tasks) {
        const AppVersion& version = snapshot.version(id);
        const Project& other = snapshot.project(version.project);
        if (version.spec.usage.resource != resource) continue;
        if (other.id == project.id) own_reach = std::max(own_reach, reach_of(snapshot, forecast, version));
        if (other.id == project.id || other.suspended || other.preferences.resource_share <= 0 ||
            !is_current(snapshot, id, typical))
            continue;
        reaches[other.id] = std::max(reaches[other.id], reach_of(snapshot, forecast, version));
    }
    if (reaches.empty()) return 0;
    const ProjectPriorities per_share = project_priorities(snapshot);
    const double own_work = per_share.at(project.id) * project.preferences.resource_share;
    double work = own_work;
    double shares = project.preferences.resource_share;
    std::vector<std::pair<double, double>> others;  // the reach for each unit of share, and the share
    for (const auto& [id, reach] : reaches) {
        const double share = snapshot.project(id).preferences.resource_share;
        work += per_share.at(id) * share;
        shares += share;
        others.emplace_back(reach / share, share);
    }
    // What a project cannot use goes to the rest.
    std::ranges::sort(others);
    double left = 1;
    for (const auto& [reach, share] : others) {
        if (reach >= left / shares) break;
        left -= reach * share;
        shares -= share;
    }
    const double due = std::min(own_reach, left * project.preferences.resource_share / shares);
    return work > 0 ? own_work / work - due : 0;
}

}  // namespace

bool supplies_lately(const Snapshot& snapshot, const Project& project, const Resource& resource) {
    return std::ranges::any_of(snapshot.queue.typical_tasks, [&](const auto& entry) {
        const AppVersion& version = snapshot.version(entry.first);
        return version.project == project.id && version.spec.usage.resource == resource &&
               is_current(snapshot, entry.first, entry.second);
    });
}

bool is_ahead(const Snapshot& snapshot, const Forecast& forecast, const Project& project, const Resource& resource) {
    return lead_of(snapshot, forecast, project, resource) > 0.01;
}

bool is_starved_of_its_share(const Snapshot& snapshot, const Forecast& forecast, const Project& project,
                             const Resource& resource) {
    if (project.preferences.resource_share <= 0 || snapshot.state.projects.size() < 2) return false;
    const auto is_concerned = [&](VersionId id) {
        return snapshot.version(id).project == project.id && snapshot.version(id).spec.usage.resource == resource;
    };
    for (const auto& [id, backlog] : snapshot.queue.backlogs) {
        if (is_concerned(id)) return false;
    }
    for (const TaskId id : snapshot.queue.begun) {
        if (is_concerned(snapshot.task(id).version) && !snapshot.runs.contains(id)) return false;
    }
    return lead_of(snapshot, forecast, project, resource) < -0.03;
}

}  // namespace holdfast
