// Puts the programs of app_info.xml in place of a project's, and takes them out again. It never removes anything.
#pragma once

#include "client/core/engine/tasks/task_lifecycle.h"

namespace holdfast {

// Brings the project's versions and files into line with its app_info.xml, or with its having none. Safe to repeat.
void follow_app_info(Context& context, TaskLifecycle& lifecycle, ProjectId project);

// Whether the project's server may be told of this version, and so send work for it.
bool is_on_offer(const Context& context, const AppVersion& version);

// Follows each project's app_info.xml, and points out the applications in app_config.xml that it does not have.
// It also names the files that the project's tasks must not change.
class AnonymousPlatform {
public:
    AnonymousPlatform(Context& context, TaskLifecycle& lifecycle) : context_(context), lifecycle_(lifecycle) {}

    void settings_changed();
    void step();

private:
    void follow_settings();
    void protect_programs();
    void point_out_unknown_apps(const Project& project, const AppConfig& config);

    Context& context_;
    TaskLifecycle& lifecycle_;
    std::set<std::pair<ProjectId, std::string>> told_unknown_;
    std::map<ProjectId, std::pair<std::string, std::vector<std::string>>> protected_;  // the address, and the names
};

}  // namespace holdfast
