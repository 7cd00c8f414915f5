// What the broker does for a task, by where a file lies and whose a process is.
#pragma once

#include <sys/types.h>

#include <map>

#include "client/adapters/supervision/linux/path_grants.h"
#include "client/programs/supervisor/linux/trapped_call.h"

namespace holdfast {

enum class Access {
    none,
    direct,    // Landlock lets the task change it
    brokered,  // the broker changes it for the task
    vacant,    // a free name in a shared directory: it may be made, and is then the task's
    guarded,   // a program, a library or a setting in the project's directory
};

class BrokerPolicy {
public:
    // In the `shared` directories a task has only what it has made. `grants` must outlive this.
    BrokerPolicy(const Grants& grants, const Sandbox& sandbox, std::vector<Path> shared, Fd lists);

    Access access_to(const Path& real) const;    // to change what is in a file, or its mode
    Access access_to(const Entry& entry) const;  // to make, remove or rename it
    bool is_shared(const Path& real) const { return lies_within(real, shared_); }
    bool may_connect(const Path& real) const;

    void note(const Entry& entry);  // after it was made or removed
    void remove_shared_files();

    static bool is_task(int pid);  // a process or a thread

private:
    Access in_project(const Path& real) const;
    Access in_shared(const Path& real, const Path& directory) const;

    const Grants& grants_;
    std::vector<Path> shared_;
    Fd lists_;  // the directory of the list of programs
    Path list_name_;
    bool mps_;
    std::map<Path, ino_t> made_;  // directly in a shared directory
};

}  // namespace holdfast
