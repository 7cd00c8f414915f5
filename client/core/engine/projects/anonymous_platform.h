// Puts the programs of app_info.xml in place of a project's, and takes them out again. It never removes a file.
// It also points out unknown applications in app_config.xml, and names the programs that tasks must not change.
#pragma once

#include "client/core/engine/tasks/task_lifecycle.h"

namespace holdfast {

struct AnonymousPlatformDeps {
    EngineClock& clock_;
    IndexedState& state_;
    const Settings& settings_;
    const HostInfo& host_;
    MessageLog& log_;
    Processes& processes_;
    const ActiveTasks& active_tasks_;
    FileTransfers& transfers_;
    TaskLifecycle& lifecycle_;
};

class AnonymousPlatform : private AnonymousPlatformDeps {
public:
    explicit AnonymousPlatform(const AnonymousPlatformDeps& deps) : AnonymousPlatformDeps(deps) {}

    // Brings the project's versions and files into line with its app_info.xml, or with its having none. Safe to repeat.
    void apply_app_info(ProjectId project);

    void settings_changed();
    void step();

private:
    void protect_programs();
    void point_out_unknown_apps(const Project& project, const AppConfig& config);

    std::set<std::pair<ProjectId, std::string>> told_unknown_;
    std::map<ProjectId, std::pair<std::string, std::vector<std::string>>> protected_;  // the address, and the names
};

// Whether the project's server may be told of this version, and so send work for it.
bool is_on_offer(const Snapshot& snapshot, const AppVersion& version);

}  // namespace holdfast
