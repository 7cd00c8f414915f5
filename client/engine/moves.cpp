#include "client/engine/moves.h"

#include "client/engine/ports/archive.h"

namespace holdfast {

using namespace std::chrono_literals;

Status Moves::check_free(const std::string& url) const {
    for (const auto& [id, other] : context_.state().projects) {
        if (same_project(other.url, url) || directory_name(other.url) == directory_name(url)) {
            return fail("this host is attached to that as well");
        }
    }
    return {};
}

void Moves::announced(Project& project, const std::string& master_url) {
    const auto url = canonical_url(master_url);
    if (!url) return;
    const bool secure = project.url.starts_with("https://");
    if (same_project(*url, project.url)) {
        project.moved_to.clear();
        if (secure || !url->starts_with("https://")) return;
        project.url.insert(4, "s");
        project.master_wanted = true;
        return;
    }
    MonoTime& ignored_until = ignored_until_[directory_name(*url)];
    if (*url == project.moved_to || ignored_until > context_.now().mono) return;
    ignored_until = context_.now().mono + 24h;
    if (secure && !url->starts_with("https://")) return checked(project.id, *url, fail("it does not use https"));
    if (const Status free = check_free(*url); !free) return checked(project.id, *url, free);
    // Projects do announce names that work only inside their own network.
    context_.ports.servers.fetch_master(
        *url, [this, id = project.id, url = *url](const Result<std::vector<std::string>>& page) {
            checked(id, url, page ? Status() : fail(page));
        });
}

void Moves::checked(ProjectId id, const std::string& url, const Status& answers) {
    if (!context_.state().projects.contains(id)) return;
    if (!answers) {
        return context_.say(id, fmt::format("The project gives its address as {}, which is not followed: {}", url,
                                            answers.error().message));
    }
    context_.ledger.edit(id).moved_to = url;
    context_.say(id, fmt::format("The project has moved to {}. This host follows once its tasks are done", url));
    context_.poke();
}

void Moves::complete(const Project& project) {
    moving_.insert(project.id);
    // After this turn's save, so that the last tasks' files are removed under the old name.
    context_.once_saved([this, id = project.id, from = project.url, to = project.moved_to] {
        if (const Status free = check_free(to); !free) return moved(id, free);
        context_.ports.workspace.move_project(directory_name(from), directory_name(to),
                                              [this, id](const Status& renamed) { moved(id, renamed); });
    });
}

void Moves::moved(ProjectId id, const Status& renamed) {
    moving_.erase(id);
    context_.poke();
    if (!context_.state().projects.contains(id)) return;
    Project& project = context_.ledger.edit(id);
    const std::string url = std::exchange(project.moved_to, {});
    if (!renamed) return checked(id, url, renamed);
    // Two addresses that each announce the other would otherwise keep the host from work.
    ignored_until_[directory_name(project.url)] = MonoTime::max();
    context_.ports.archive.forget(project.url);
    context_.say(id, fmt::format("The project's address is now {}. Change any setting that names {}", url, project.url),
                 Severity::notice);
    project.url = url;
    project.master_wanted = project.update_wanted = true;
    for (const FileRef& ref : project.project_files) {
        if (ref.slot_name() != ref.file_name) context_.ports.workspace.link_file(directory_name(url), ref);
    }
    (void)context_.save(Survives::a_power_cut);  // after a failure it is kept for the next try
}

}  // namespace holdfast
