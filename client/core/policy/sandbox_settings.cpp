#include "client/core/policy/sandbox_settings.h"

#include "client/core/model/project.h"

namespace holdfast {

SandboxChoice sandbox_choice(const OwnOptions& options, const Project& project) {
    SandboxChoice choice{options.sandbox, options.readable, options.writable, options.variables};
    for (const ProjectSetting& setting : options.projects) {
        if (!is_known_as(project, setting.url)) continue;
        choice.on = setting.sandbox.value_or(choice.on);
        choice.readable.insert(choice.readable.end(), setting.readable.begin(), setting.readable.end());
        choice.writable.insert(choice.writable.end(), setting.writable.begin(), setting.writable.end());
        choice.variables.insert(choice.variables.end(), setting.variables.begin(), setting.variables.end());
    }
    return choice;
}

}  // namespace holdfast
