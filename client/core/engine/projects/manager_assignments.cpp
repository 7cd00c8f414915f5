// The part of AccountManager that carries out what the manager wants of one project.
#include <algorithm>

#include "api/base/text.h"
#include "client/core/engine/projects/account_manager.h"
#include "client/core/model/managed_prefs.h"

namespace holdfast {
namespace {

// A weak key is "USERID_hash", and changes when the account's password does.
bool is_weak(const std::string& key) {
    return contains(key, "_");
}

// A manager that knows only one address of a moved project assigns it by that one, and dismisses it by the other.
bool is_overruled(const State& state, const Assignment& assignment, const std::vector<Assignment>& all) {
    const auto dismisses = [](const Assignment& each) { return each.detach || each.detach_when_done; };
    const Project* const project = dismisses(assignment) ? project_at(state, assignment.url) : nullptr;
    return project && std::ranges::any_of(all, [&](const Assignment& other) {
               return !dismisses(other) && is_known_as(*project, other.url);
           });
}

}  // namespace

Status AccountManager::change_project(ProjectId id, const Assignment& assignment) {
    Project& project = state_.edit(id);
    if (assignment.detach) {
        if (!project.management.assigned) return {};
        set_management(project, false, {}, {});
        return commands_.apply(id, ProjectCommand::detach);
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
    if (state_.client().manager.dynamic) {
        project.account.user_credit = assignment.credit;
        project.account.user_recent_credit = assignment.recent_credit;
    }
    project.detach_when_done = assignment.detach_when_done;
    project.no_new_work = assignment.no_new_work || assignment.detach_when_done;
    if (assignment.suspend) {
        project.suspended = *assignment.suspend;
        project.suspended_until.reset();
    }
    if (assignment.abort_not_started) {
        for (const TaskId task : state_.task_ids(id)) {
            if (state_.task(task).started) continue;
            exit_handler_.give_up(
                task, {ReportState::aborted, exit_code::aborted_by_project, "aborted by the account manager"});
        }
    }
    return assignment.update ? commands_.apply(id, ProjectCommand::update) : Status();
}

Status AccountManager::follow_assignment(const Assignment& assignment, const std::vector<Assignment>& all) {
    if (is_overruled(state_.all(), assignment, all)) return {};
    if (const Project* project = project_at(state_.all(), assignment.url)) {
        return change_project(project->id, assignment);
    }
    if (assignment.detach || assignment.detach_when_done) return {};
    if (!assignment.url_is_signed) return fail("its address does not bear the manager's signature");
    if (auto attached = commands_.attach(assignment.url, assignment.authenticator, ""); !attached) return attached;
    const ProjectId id = project_at(state_.all(), assignment.url)->id;
    // The manager takes the difference from the totals that it last heard.
    if (state_.client().manager.dynamic) state_.edit(id).totals = assignment.totals;
    return change_project(id, assignment);
}

}  // namespace holdfast
