// A task's pid, mount and IPC namespaces: its own /proc, /tmp and terminals, in a system that is otherwise read-only.
#pragma once

#include "client/programs/supervisor/linux/task_user.h"

namespace holdfast {

// As fork, but the child is process 1 of new pid, mount and IPC namespaces; unless we are root, of a user namespace
// too.
int fork_into_namespaces();

// For that child. `self` is who forked it, and `user` who it is about to become, if anyone else.
// `cover_hidden` mounts an empty directory over each hidden one, for kernels without Landlock.
Status set_up_namespaces(const Grants& grants, const TaskUser& self, const std::optional<TaskUser>& user,
                         bool cover_hidden);

// Applications name files after their pid, and seed with it. So each task's numbers start somewhere else.
void start_pids_after(int pid);

}  // namespace holdfast
