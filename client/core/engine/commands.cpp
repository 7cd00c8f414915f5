#include "client/core/engine/commands.h"

#include <algorithm>

#include "api/base/text.h"

namespace holdfast {
namespace {

void update(Parts& parts, Project& project) {
    project.update_wanted = true;
    project.contact.until = project.server_delay_until = project.failed_downloads.until = {};
    project.no_work.clear();
    project.no_other_work.clear();
    parts.lifecycle.transfers().retry_now(project.id);
}

void replace_key(Parts& parts, Project& project, std::string_view key) {
    parts.scheduler_rpc.cancel(project.id);
    project.authenticator = key;
    project.key_refused = false;
    project.master_wanted = true;
    project.contact = {};
    project.contact_error = project.scheduler_message = {};
    update(parts, project);
    parts.context.log(project.id, "The account key has been replaced");
}

// The engine completes it when the last process has gone.
void leave(Parts& parts, Project& project, Leaving how) {
    project.leaving = std::max(project.leaving, how);
    project.trickles.clear();
    parts.scheduler_rpc.cancel(project.id);
    std::vector<TaskId> tasks;
    for (const auto& [name, id] : parts.context.indexed.holdings(project.id).tasks) tasks.push_back(id);
    for (const TaskId id : tasks) {
        if (parts.context.runs.contains(id)) {
            parts.exit_handler.give_up(id,
                                       {ReportState::aborted, exit_code::aborted_by_user, "its project was removed"});
        } else {
            parts.lifecycle.forget(id);
        }
    }
}

}  // namespace

const Project* project_at(const State& state, std::string_view url) {
    const auto canonical = canonical_url(url);
    const Project* found = nullptr;
    for (const auto& [id, project] : state.projects) {
        if (canonical && same_project(project.url, *canonical)) return &project;
        if (canonical && is_known_as(project, *canonical)) found = &project;
    }
    return found;
}

Status attach_project(Parts& parts, std::string_view url, std::string_view authenticator, std::string_view name) {
    Context& context = parts.context;
    if (context.settings.options.disallow_attach)
        return fail("<disallow_attach> in cc_config.xml forbids adding projects");
    const auto canonical = canonical_url(url);
    if (!canonical) return fail(canonical);
    if (trim(authenticator).empty()) return fail("the account key is missing");
    const std::string directory = directory_name(*canonical);
    for (const auto& [id, other] : context.state().projects) {
        if (!is_known_as(other, *canonical) && directory_name(other.url) != directory) continue;
        const bool never_answered = other.last_contact == WallTime() && other.host_id == 0;
        if (other.leaving != Leaving::no ||
            !(other.key_refused || other.authenticator.empty() || (never_answered && other.contact.failures > 0)))
            return fail("already attached to {}", other.url);
        Project& project = context.indexed.edit(id);
        if (never_answered && directory_name(other.url) == directory)
            project.url = *canonical;  // perhaps another scheme
        replace_key(parts, project, trim(authenticator));
        return {};
    }
    const ProjectId id = context.indexed.add(Project{.url = *canonical,
                                                     .authenticator = std::string(trim(authenticator)),
                                                     .name = std::string(trim(name)),
                                                     .update_wanted = true});
    context.ports.slot_files.add_project(directory);
    context.log(id, "Attached to " + *canonical);
    return {};
}

Status apply(Parts& parts, ProjectId id, ProjectCommand command) {
    if (!parts.context.state().projects.contains(id)) return fail("there is no such project");
    Project& project = parts.context.indexed.edit(id);
    switch (command) {
        case ProjectCommand::update: update(parts, project); break;
        case ProjectCommand::suspend:
        case ProjectCommand::resume: return parts.timed_pauses.set(id, command == ProjectCommand::suspend);
        case ProjectCommand::no_new_work:
        case ProjectCommand::allow_new_work: project.no_new_work = command == ProjectCommand::no_new_work; break;
        case ProjectCommand::reset:
            update(parts, project);
            leave(parts, project, Leaving::reset);
            break;
        case ProjectCommand::detach:
            if (project.management.assigned) {
                return fail("the account manager would attach it again: remove it there, or leave the manager");
            }
            leave(parts, project, Leaving::detach);
            break;
        case ProjectCommand::detach_when_done:
        case ProjectCommand::stay_when_done:
            project.detach_when_done = project.no_new_work = command == ProjectCommand::detach_when_done;
            break;
    }
    return {};
}

Status apply(Parts& parts, TaskId id, TaskCommand command) {
    if (!parts.context.state().tasks.contains(id)) return fail("there is no such task");
    const Task& task = parts.context.task(id);
    if (command != TaskCommand::abort) return parts.timed_pauses.set(id, command == TaskCommand::suspend);
    if (task.stage > Stage::computing) return fail("task {} has already ended", printable(task.spec.name));
    parts.exit_handler.give_up(id, {ReportState::aborted, exit_code::aborted_by_user, "aborted by the user"});
    return {};
}

void change_mode(Parts& parts, ModeOf what, std::optional<RunMode> mode, std::optional<Seconds> duration) {
    ClientRecord& client = parts.context.indexed.edit_client();
    ModeSetting& setting = what == ModeOf::computing ? client.computing
                           : what == ModeOf::gpus    ? client.gpus
                                                     : client.network;
    setting.temporary_until = {};
    if (mode && duration) {
        setting.temporary = *mode;
        setting.temporary_until = parts.context.now().mono + *duration;
    } else if (mode) {
        setting.lasting = *mode;
    }
}

Status change_mode(Parts& parts, const DeviceId& card, DeviceMode mode, std::optional<Seconds> duration) {
    Context& context = parts.context;
    if (!context.state().devices.contains(card)) return fail("there is no card {}", printable(card));
    Device& device = context.indexed.edit(card);
    const bool timed = duration && mode != DeviceMode::automatic;
    device.mode = mode;
    if (!timed) device.lasting_mode = mode;
    device.mode_until = timed ? std::optional(context.now().mono + *duration) : std::nullopt;
    context.log(fmt::format("{} is now {}{}", label(device),
                            mode == DeviceMode::automatic ? "in use again" : name_of(mode),
                            timed ? ", for " + describe(*duration) : ""));
    return {};
}

}  // namespace holdfast
