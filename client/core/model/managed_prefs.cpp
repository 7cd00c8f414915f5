#include "client/core/model/managed_prefs.h"

#include <algorithm>

namespace holdfast {

void set_own_preferences(Project& project, ProjectPreferences preferences) {
    Management& management = project.management;
    management.own_share = preferences.resource_share;
    management.own_unwanted = preferences.unwanted;
    preferences.resource_share = management.share.value_or(preferences.resource_share);
    for (const Resource& resource : management.unwanted) {
        if (std::ranges::count(preferences.unwanted, resource) == 0) {
            preferences.unwanted.push_back(resource);
        }
    }
    project.preferences = std::move(preferences);
}

void set_management(Project& project, bool assigned, std::optional<double> share, std::vector<Resource> unwanted) {
    ProjectPreferences own = project.preferences;
    if (project.management.assigned) {
        own.resource_share = project.management.own_share;
        own.unwanted = project.management.own_unwanted;
    }
    project.management = {assigned, share, std::move(unwanted)};
    set_own_preferences(project, std::move(own));
}

}  // namespace holdfast
