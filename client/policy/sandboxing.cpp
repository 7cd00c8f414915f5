#include "client/policy/sandboxing.h"

#include "client/model/project.h"

namespace holdfast {

SandboxChoice sandbox_choice(const OwnOptions& options, std::string_view project_url) {
    SandboxChoice choice{options.sandbox, options.readable, options.writable, options.variables};
    for (const ProjectSetting& setting : options.projects) {
        if (!same_project(setting.url, project_url)) continue;
        choice.on = setting.sandbox.value_or(choice.on);
        choice.readable.insert(choice.readable.end(), setting.readable.begin(), setting.readable.end());
        choice.writable.insert(choice.writable.end(), setting.writable.begin(), setting.writable.end());
        choice.variables.insert(choice.variables.end(), setting.variables.begin(), setting.variables.end());
    }
    return choice;
}

}  // namespace holdfast
