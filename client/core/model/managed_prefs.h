// Whose preferences count, between a project and the account manager.
#pragma once

#include "client/core/model/project.h"

namespace holdfast {

// Both leave Project::preferences as the project's own with the manager's decisions laid over them.
void set_own_preferences(Project& project, ProjectPreferences preferences);
void set_management(Project& project, bool assigned, std::optional<double> share, std::vector<Resource> unwanted);

}  // namespace holdfast
