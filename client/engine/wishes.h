// Whose preferences count: among web sites for the host as a whole, and between a project and the account manager.
#pragma once

#include "client/engine/context.h"

namespace holdfast {

void load_web_preferences(Context& context);

// What one contact with a project or the account manager has said.
struct PreferenceNews {
    std::string url;
    std::string scheduler;
    std::optional<WebPreferences> preferences;
    std::optional<std::string> venue;
};

void consider_web_preferences(Context& context, PreferenceNews news);

// Both leave Project::preferences as the project's own with the manager's decisions laid over them.
void set_own_preferences(Project& project, ProjectPreferences preferences);
void set_management(Project& project, bool assigned, std::optional<double> share, std::vector<Resource> unwanted);

}  // namespace holdfast
