// The processes of one running task, measured and stopped from outside.
#pragma once

#include <map>
#include <set>

#include "api/os/files.h"
#include "client/core/ports/processes.h"

namespace holdfast {

class TaskTree {
public:
    // `broker` is 0 without a sandbox. It is ours, so it is neither counted nor stopped.
    TaskTree(int supervisor, int broker, int program) : supervisor_(supervisor), broker_(broker), program_(program) {}

    TreeUsage measure();
    double swap_bytes() const;  // of those last measured

    // Whether any of those last measured has loaded a GPU driver or opened a card since this was last asked.
    bool has_opened_card();

    void freeze() const;  // SIGSTOP
    void thaw() const;    // SIGCONT

private:
    struct Member {
        double virtual_bytes = 0;
        double examined_at = -1;  // the size that it had then
        std::set<std::string> card_files;
    };

    std::vector<int> pids() const;

    int supervisor_;
    int broker_;
    int program_;
    std::map<int, Member> members_;
};

void kill_process_tree(int root);

// A supervisor that was stopped while no client ran would hold its slot for ever.
void wake_supervisor_in(const Path& slot);

}  // namespace holdfast
