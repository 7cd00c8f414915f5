#include "client/host/sandbox_advice.h"

#include "api/base/text.h"
#include "client/model/project.h"
#include "client/task/real_path.h"
#include "client/task/sandbox.h"

namespace holdfast {
namespace {

namespace fs = std::filesystem;

std::string concern(const Path& path, const Path& data, const ProjectSetting& project) {
    std::error_code absent;
    const Path real = fs::canonical(path, absent);
    if (absent) return fmt::format("grants nothing for now: {}.", absent.message());
    if (!real_path(path, {data / "projects" / directory_name(project.url)}))
        return fmt::format("grants nothing, as it leads through a link that a task could have made. Name {} instead.",
                           real.native());
    if (lies_within(data, real)) {
        return fmt::format("opens the data directory to tasks of {}, with the RPC password and every account key.",
                           project.url);
    }
    if (lies_within(real, data) && !lies_within(real, data / "projects" / directory_name(project.url))) {
        return fmt::format("opens part of the data directory to tasks of {}.", project.url);
    }
    return {};
}

}  // namespace

std::vector<SettingsProblem> sandbox_advice(const OwnOptions& options, const Path& data_directory) {
    std::error_code absent;
    const Path data = fs::canonical(data_directory, absent);
    std::vector<SettingsProblem> advice;
    if (absent) return advice;
    for (const ProjectSetting& project : options.projects) {
        for (const auto& [tag, paths] :
             {std::pair{"allow_read", &project.readable}, {"allow_write", &project.writable}}) {
            for (const std::string& path : *paths) {
                const std::string text = concern(path, data, project);
                if (text.empty()) continue;
                advice.push_back({"holdfast.xml", 0, printable(fmt::format("<{0}>{1}</{0}> {2}", tag, path, text)),
                                  SettingsProblem::Kind::advice});
            }
        }
    }
    return advice;
}

}  // namespace holdfast
