#include "client/core/engine/projects/manager_assignments.h"

#include <algorithm>

#include "api/base/text.h"
#include "client/core/engine/commands.h"
#include "client/core/model/managed_prefs.h"

namespace holdfast {
namespace {

// A weak key is "USERID_hash", and changes when the account's password does.
bool is_weak(const std::string& key) {
    return contains(key, "_");
}

void abort_unstarted(Parts& parts, ProjectId project) {
    std::vector<TaskId> tasks;
    for (const auto& [name, id] : parts.context.indexed.holdings(project).tasks) {
        if (!parts.context.task(id).started) tasks.push_back(id);
    }
    for (const TaskId id : tasks) {
        parts.exit_handler.give_up(
            id, {ReportState::aborted, exit_code::aborted_by_project, "aborted by the account manager"});
    }
}

Status steer(Parts& parts, ProjectId id, const Assignment& assignment) {
    Project& project = parts.context.indexed.edit(id);
    if (assignment.detach) {
        if (!project.management.assigned) return {};
        set_management(project, false, {}, {});
        return apply(parts, id, ProjectCommand::detach);
    }
    if (!assignment.authenticator.empty() && assignment.authenticator != project.authenticator) {
        const bool lost = project.authenticator.empty() && project.management.assigned;
        if (lost || (is_weak(assignment.authenticator) && is_weak(project.authenticator))) {
            project.authenticator = assignment.authenticator;
            project.key_refused = false;
        } else if (!project.management.assigned) {
            // Taking it over would send the manager the key of an account that is not its own.
            return fail("this host is already attached to it under another account");
        }
    }
    set_management(project, true, assignment.share, assignment.unwanted);
    if (parts.context.state().client.manager.dynamic) {
        project.account.user_credit = assignment.credit;
        project.account.user_recent_credit = assignment.recent_credit;
    }
    project.detach_when_done = assignment.detach_when_done;
    project.no_new_work = assignment.no_new_work || assignment.detach_when_done;
    if (assignment.suspend) {
        project.suspended = *assignment.suspend;
        project.suspended_until.reset();
    }
    if (assignment.abort_not_started) abort_unstarted(parts, id);
    return assignment.update ? apply(parts, id, ProjectCommand::update) : Status();
}

}  // namespace

Status follow_assignment(Parts& parts, const Assignment& assignment) {
    if (const Project* project = project_at(parts.context.state(), assignment.url)) {
        return steer(parts, project->id, assignment);
    }
    if (assignment.detach || assignment.detach_when_done) return {};
    if (!assignment.url_is_signed) return fail("its address does not bear the manager's signature");
    if (auto attached = attach_project(parts, assignment.url, assignment.authenticator, ""); !attached) return attached;
    const ProjectId id = project_at(parts.context.state(), assignment.url)->id;
    // The manager takes the difference from the totals that it last heard.
    if (parts.context.state().client.manager.dynamic) parts.context.indexed.edit(id).totals = assignment.totals;
    return steer(parts, id, assignment);
}

bool is_overruled(const State& state, const Assignment& assignment, const std::vector<Assignment>& all) {
    const auto dismisses = [](const Assignment& each) { return each.detach || each.detach_when_done; };
    const Project* const project = dismisses(assignment) ? project_at(state, assignment.url) : nullptr;
    return project && std::any_of(all.begin(), all.end(), [&](const Assignment& other) {
               return !dismisses(other) && is_known_as(*project, other.url);
           });
}

}  // namespace holdfast
