// The user that a task runs as when the client is root, and what that user is given.
#pragma once

#include <sys/types.h>

#include <optional>

#include "client/adapters/supervision/linux/path_grants.h"

namespace holdfast {

struct TaskUser {
    uid_t uid = 0;
    gid_t gid = 0;
};

// The data directory's owner; if that is root, a uid that distributions give to no account.
TaskUser task_user_of(const Path& data_directory);

// Swaps this process's groups for those of the cards. False if it cannot become the user, or the user could not open
// the cards.
bool prepare_to_become(const TaskUser& user);

// Whether the user has that right, going by the file's own mode alone.
bool is_open_to(const TaskUser& user, const Grant& grant);

// The outermost directory above the path that the user cannot pass through, below `start`.
std::optional<Path> first_unsearchable(const TaskUser& user, const Path& path, const Path& start = "/");

// Without namespaces: whether the user can use every grant where it lies. To that end it lets others pass through the
// data directory, whose secrets have modes of their own.
bool open_way_for(const TaskUser& user, const Sandbox& sandbox, const Grants& grants);

// Changes the owner of the slot, the project's directory and the task's files there.
void chown_task_files(const TaskUser& user, const Sandbox& sandbox);

// What only root may read in /etc, for a task that has to keep uid 0.
std::vector<Path> private_system_files();

// For good. With no user it keeps its own. Either way it loses every capability.
Status drop_privileges(const std::optional<TaskUser>& user);

}  // namespace holdfast
