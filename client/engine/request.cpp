#include "client/engine/request.h"

#include "client/engine/own_programs.h"
#include "client/model/manager.h"
#include "client/policy/cards.h"
#include "client/policy/estimate.h"
#include "client/policy/usage.h"

namespace holdfast {
namespace {

WorkRequest request_for(const Wants& wants, const Resource& resource) {
    const auto want = wants.find(resource);
    return want == wants.end() ? WorkRequest() : want->second.request;
}

ReportedTask report_of(const Context& context, const Task& task) {
    ReportedTask report{task.spec.name, context.version(task.version).spec.key, task.saved, *task.outcome};
    for (const FileRef& ref : task.spec.outputs) {
        const File* file = context.ledger.find_file(task.project, ref.file_name);
        if (file && file->state == FileState::uploaded) report.uploaded.push_back(file->spec);
    }
    return report;
}

void list_tasks(const Context& context, ProjectId project, SchedulerRequest& request) {
    std::map<VersionId, std::size_t> places;
    for (const auto& [key, id] : context.ledger.holdings(project).versions) {
        const bool offered = is_on_offer(context, context.version(id));
        places[id] = offered ? request.versions.size() : SIZE_MAX;
        if (offered) request.versions.push_back(context.version(id).spec);
    }
    const int most = context.settings.options.max_tasks_reported;
    request.held.reserve(context.ledger.holdings(project).tasks.size());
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

}  // namespace

SchedulerRequest compose_request(const Context& context, const Project& project, const Wants& wants) {
    SchedulerRequest request{.project = project,
                             .host = context.host,
                             .preferences = context.settings.preferences,
                             .allow_multiple_clients = context.settings.options.allow_multiple_clients,
                             .share_fraction = share_fraction(context.state(), project),
                             .cpu = request_for(wants, Resource(resource::cpu)),
                             .cards = card_groups(context.snapshot())};
    for (CardGroup& group : request.cards) group.request = request_for(wants, group.best.resource);
    if (const AccountManager& manager = context.state().client.manager; has_login(manager))
        request.keywords = manager.keywords;
    request.availability = context.state().client.availability;
    if (app_info_of(context.settings, project)) request.host.platforms = {"anonymous"};
    list_tasks(context, project.id, request);
    list_files(context, project.id, request);
    return request;
}

}  // namespace holdfast
