// Follows a project to a new address, with its account, its files and its settings.
#pragma once

#include "client/core/engine/tasks/task_lifecycle.h"

namespace holdfast {

struct MasterUrlChangeDeps {
    EngineClock& clock_;
    IndexedState& state_;
    MessageLog& log_;
    StateSaver& saver_;
    Servers& servers_;
    Slots& slots_;
    BoincFiles& boinc_files_;
    const FileTransfers& transfers_;
    TaskLifecycle& lifecycle_;
};

// The tasks that were there before the announcement run in the old directory. Those that came with it or later wait,
// and run in the new one, since their command lines may name it.
class MasterUrlChange : private MasterUrlChangeDeps {
public:
    explicit MasterUrlChange(const MasterUrlChangeDeps& deps) : MasterUrlChangeDeps(deps) {}

    void announced(Project& project, const std::string& master_url);

    // For a project that is not being contacted. Returns whether the move has begun.
    bool begin_if_due(const Project& project);
    bool is_moving(ProjectId project) const { return moving_.contains(project); }

private:
    Status check_free(const Project& project, const std::string& url) const;
    void check_site(ProjectId id, const std::string& url);
    void call_off(ProjectId id, const std::string& url, const Error& cause);
    void release_tasks(ProjectId id);
    void moved(ProjectId id, const Status& renamed);

    std::map<std::string, MonoTime> ignored_until_;  // by directory name
    std::map<ProjectId, bool> answered_;             // whether the new address, which has been asked, has a master page
    std::set<ProjectId> moving_;
};

}  // namespace holdfast
