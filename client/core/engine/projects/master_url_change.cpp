#include "client/core/engine/projects/master_url_change.h"

#include <algorithm>

#include "client/core/ports/boinc_files.h"

namespace holdfast {

using namespace std::chrono_literals;

Status MasterUrlChange::check_free(const Project& project, const std::string& url) const {
    for (const auto& [id, other] : context_.state().projects) {
        const bool is_there = same_project(other.url, url) || directory_name(other.url) == directory_name(url);
        if (is_there || (id != project.id && is_known_as(other, url)))
            return fail("this host is attached to that as well");
    }
    return {};
}

void MasterUrlChange::announced(Project& project, const std::string& master_url) {
    const auto url = canonical_url(master_url);
    if (!url) return;
    const bool secure = project.url.starts_with("https://");
    if (same_project(*url, project.url)) {
        if (!std::exchange(project.moved_to, {}).empty()) release_tasks(project.id);
        // A name without a scheme says nothing of https.
        if (secure || !url->starts_with("https://") || master_url.find("://") == std::string::npos) return;
        project.url.insert(4, "s");
        project.master_wanted = true;
        return;
    }
    MonoTime& ignored_until = ignored_until_[directory_name(*url)];
    if (*url == project.moved_to || ignored_until > context_.now().mono) return;
    ignored_until = context_.now().mono + 24h;
    const Status allowed =
        secure && !url->starts_with("https://") ? fail("it does not use https") : check_free(project, *url);
    if (!allowed) return call_off(project.id, *url, allowed.error());
    project.moved_to = *url;
    check_site(project.id, *url);
}

// Projects do announce names that work only inside their own network.
void MasterUrlChange::check_site(ProjectId id, const std::string& url) {
    answered_[id] = false;
    context_.ports.servers.fetch_master(url, [this, id, url](const Result<std::vector<std::string>>& page) {
        if (!context_.state().projects.contains(id) || context_.project(id).moved_to != url) return;
        context_.replan_now();
        if (!page) return call_off(id, url, page.error());
        answered_[id] = true;
        context_.log(id, fmt::format("The project has moved to {}. This host follows once its tasks are done", url));
    });
}

void MasterUrlChange::call_off(ProjectId id, const std::string& url, const Error& cause) {
    context_.log(id, fmt::format("The project gives its address as {}, which is not followed: {}", url, cause.message));
    if (context_.project(id).moved_to != url) return;
    context_.indexed.edit(id).moved_to.clear();
    release_tasks(id);
}

void MasterUrlChange::release_tasks(ProjectId id) {
    answered_.erase(id);
    std::vector<TaskId> waiting;
    for (const auto& [name, task] : context_.indexed.holdings(id).tasks) {
        if (context_.task(task).awaits_move) waiting.push_back(task);
    }
    for (const TaskId task : waiting) {
        context_.indexed.edit(task, [](Task& edited) { edited.awaits_move = false; });
        if (!context_.task(task).outcome) lifecycle_.advance(task);
    }
}

bool MasterUrlChange::begin_if_due(const Project& project) {
    if (project.moved_to.empty()) return false;
    if (!answered_.contains(project.id)) check_site(project.id, project.moved_to);  // the client has restarted
    const auto& tasks = context_.indexed.holdings(project.id).tasks;
    const auto waits = [&](const auto& entry) { return context_.task(entry.second).awaits_move; };
    if (!answered_.at(project.id) || !std::all_of(tasks.begin(), tasks.end(), waits)) return false;
    for (const auto& [file, progress] : lifecycle_.transfers().progress()) {
        if (context_.state().files.at(file).project == project.id) return false;
    }
    moving_.insert(project.id);
    // After this turn's save, so that the last tasks' files are removed under the old name.
    context_.once_saved([this, id = project.id, from = project.url, to = project.moved_to] {
        const Status free =
            context_.state().projects.contains(id) ? check_free(context_.project(id), to) : fail("gone");
        if (!free) return moved(id, free);
        context_.ports.slot_files.move_project(directory_name(from), directory_name(to),
                                               [this, id](const Status& renamed) { moved(id, renamed); });
    });
    return true;
}

void MasterUrlChange::moved(ProjectId id, const Status& renamed) {
    moving_.erase(id);
    context_.replan_now();
    if (!context_.state().projects.contains(id)) return;
    Project& project = context_.indexed.edit(id);
    const std::string url = project.moved_to;
    if (!renamed) return call_off(id, url, renamed.error());
    // Two addresses that each announce the other would otherwise keep the host from work.
    ignored_until_[directory_name(project.url)] = MonoTime::max();
    context_.ports.boinc_files.forget(project.url);
    context_.log(id, fmt::format("The project's address is now {}. Change any setting that names {}", url, project.url),
                 Severity::notice);
    std::erase_if(project.former_urls, [&](const std::string& former) { return same_project(former, url); });
    project.former_urls.push_back(std::exchange(project.url, std::exchange(project.moved_to, {})));
    project.master_wanted = project.update_wanted = true;
    project.no_work.clear();
    for (const FileRef& ref : project.project_files) {
        if (ref.slot_name() != ref.file_name) context_.ports.slot_files.link_file(directory_name(url), ref);
    }
    release_tasks(id);
    (void)context_.save(Survives::a_power_cut);  // after a failure it is kept for the next try
}

}  // namespace holdfast
