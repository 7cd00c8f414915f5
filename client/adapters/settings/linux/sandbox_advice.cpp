// What the paths that holdfast.xml grants to tasks really open.
#include "client/adapters/settings/file_check.h"

#include "api/base/text.h"
#include "api/os/lookup.h"
#include "client/adapters/supervision/linux/real_path.h"
#include "client/adapters/supervision/sandbox.h"
#include "client/core/model/project.h"

namespace holdfast {
namespace {

namespace fs = std::filesystem;

// An empty address stands for all projects.
std::string advice_on(const Path& path, const Path& data, const std::string& url) {
    std::error_code absent;
    const Path real = fs::canonical(path, absent);
    if (absent) return fmt::format("grants nothing for now: {}.", absent.message());
    const Path own = url.empty() ? data / "projects" : data / "projects" / directory_name(url);
    std::vector<Path> distrusted = entries_of(data / "projects");
    distrusted.insert(distrusted.end(), {own, data / "slots"});
    if (!real_path(path, distrusted))
        return fmt::format("grants nothing, as it leads through a link that a task could have made. Name {} instead.",
                           to_utf8(real));
    const std::string who = url.empty() ? "all tasks" : "tasks of " + url;
    if (lies_within(data, real))
        return fmt::format("opens the data directory to {}, with the RPC password and every account key.", who);
    if (lies_within(real, data) && (url.empty() || !lies_within(real, own)))
        return fmt::format("opens part of the data directory to {}.", who);
    return {};
}

}  // namespace

std::vector<SettingsProblem> sandbox_advice(const OwnOptions& options, const Path& data_directory) {
    std::error_code absent;
    const Path data = fs::canonical(data_directory, absent);
    std::vector<SettingsProblem> advice;
    if (absent) return advice;
    std::vector<ProjectSetting> entries{{.readable = options.readable, .writable = options.writable}};
    entries.insert(entries.end(), options.projects.begin(), options.projects.end());
    for (const ProjectSetting& project : entries) {
        for (const auto& [tag, paths] :
             {std::pair{"allow_read", &project.readable}, {"allow_write", &project.writable}}) {
            for (const std::string& path : *paths) {
                const std::string text = advice_on(path, data, project.url);
                if (text.empty()) continue;
                advice.push_back({"holdfast.xml", 0, printable(fmt::format("<{0}>{1}</{0}> {2}", tag, path, text)),
                                  SettingsProblem::Kind::advice});
            }
        }
    }
    return advice;
}

}  // namespace holdfast
