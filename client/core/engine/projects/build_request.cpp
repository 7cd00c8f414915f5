#include "client/core/engine/projects/build_request.h"

#include <algorithm>

#include "client/core/engine/host/net_stats.h"
#include "client/core/engine/projects/anonymous_platform.h"
#include "client/core/engine/projects/cpid.h"
#include "client/core/model/account_manager.h"
#include "client/core/policy/device_eligibility.h"
#include "client/core/policy/resource_usage.h"
#include "client/core/policy/runtime_estimate.h"

namespace holdfast {
namespace {

WorkRequest request_for(const Wants& wants, const Resource& resource) {
    const auto want = wants.find(resource);
    return want == wants.end() ? WorkRequest() : want->second.request;
}

ReportedTask report_of(const Context& context, const Task& task) {
    ReportedTask report{task.spec.name, context.version(task.version).spec.key, task.saved, *task.outcome};
    for (const FileRef& ref : task.spec.outputs) {
        const File* file = context.indexed.find_file(task.project, ref.file_name);
        if (file && file->state == FileState::uploaded) report.uploaded.push_back(file->spec);
    }
    return report;
}

void list_tasks(const Context& context, ProjectId project, SchedulerRequest& request) {
    std::map<VersionId, std::size_t> places;
    for (const auto& [key, id] : context.indexed.holdings(project).versions) {
        const bool offered = is_on_offer(context, context.version(id));
        places[id] = offered ? request.versions.size() : SIZE_MAX;
        if (offered) request.versions.push_back(context.version(id).spec);
    }
    const int most = context.settings.options.max_tasks_reported;
    request.held.reserve(context.indexed.holdings(project).tasks.size());
    for (const auto& [id, task] : context.state().tasks) {
        if (task.project != project) continue;
        if (task.stage == Stage::reporting && (most <= 0 || std::ssize(request.reported) < most)) {
            request.reported.push_back(report_of(context, task));
        } else {
            request.held.push_back({task.spec.name, places.at(task.version)});
        }
    }
}

void list_files(const Context& context, ProjectId project, SchedulerRequest& request) {
    for (const auto& [id, file] : context.state().files) {
        if (file.project == project && file.spec.sticky) request.sticky_files.push_back(file);
        if (file.state == FileState::absent || file.state == FileState::failed) continue;
        request.client_disk_bytes += file.spec.bytes;
        if (file.project != project) continue;
        request.project_disk_bytes += file.spec.bytes;
    }
}

// Files that have come since the directory was measured are in the list.
void add_measured_disk(const Context& context, ProjectId project, SchedulerRequest& request) {
    const DiskReport disk = context.disk_usage.report();
    double all = disk.client_bytes;
    for (const auto& [id, bytes] : disk.project_bytes) all += bytes;
    request.project_disk_bytes = std::max(request.project_disk_bytes, disk.project_bytes.at(project));
    request.client_disk_bytes = std::max(request.client_disk_bytes, all);
    request.disk_share_bytes = disk.share_bytes.at(project);
}

// Old servers divide the host's time by these when they check a deadline.
void add_share_fractions(const Context& context, const Project& project, SchedulerRequest& request) {
    double runnable = 0;
    double potential = 0;
    for (const auto& [id, other] : context.state().projects) {
        const bool has_tasks = !context.indexed.holdings(id).tasks.empty();
        const bool counts = id == project.id || (!other.suspended && !other.non_cpu_intensive);
        if (counts && (id == project.id || has_tasks)) runnable += other.preferences.resource_share;
        if (counts && (id == project.id || has_tasks || !other.no_new_work))
            potential += other.preferences.resource_share;
    }
    if (runnable > 0) request.runnable_share_fraction = project.preferences.resource_share / runnable;
    if (potential > 0) request.potential_share_fraction = project.preferences.resource_share / potential;
}

std::vector<QueuedTask> workload(const Snapshot& snapshot) {
    std::vector<QueuedTask> tasks;
    for (const auto& [id, task] : snapshot.state.tasks) {
        if (task.stage > Stage::computing) continue;
        tasks.push_back({task.spec.name, task.spec.deadline, time_left(snapshot, task, likely_card(snapshot, task)),
                         tuning_of(snapshot, snapshot.version(task.version)).usage});
    }
    return tasks;
}

}  // namespace

SchedulerRequest build_request(const Context& context, const Project& project, const Wants& wants) {
    SchedulerRequest request{.project = project,
                             .host = context.host,
                             .preferences = context.settings.preferences,
                             .allow_multiple_clients = context.settings.options.allow_multiple_clients,
                             .share_fraction = share_fraction(context.state(), project),
                             .cpu = request_for(wants, Resource(resource::cpu)),
                             .cards = card_groups(context.snapshot())};
    for (CardGroup& group : request.cards) group.request = request_for(wants, group.best.resource);
    if (const AccountManagerInfo& manager = context.state().client.manager; has_login(manager))
        request.keywords = manager.keywords;
    request.availability = context.state().client.availability;
    request.net_stats = context.state().client.net_stats;
    request.traffic = recent_traffic(context);
    request.now = context.now().wall;
    request.user_cpid = user_cpid(context.state(), project);
    if (project.send_full_workload) request.workload = workload(context.snapshot());
    if (app_info_of(context.settings, project)) request.host.platforms = {"anonymous"};
    list_tasks(context, project.id, request);
    list_files(context, project.id, request);
    add_measured_disk(context, project.id, request);
    add_share_fractions(context, project, request);
    return request;
}

}  // namespace holdfast
