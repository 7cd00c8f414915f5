#include "client/adapters/boinc_import/app_info_fit.h"

#include "client/adapters/settings/file_io.h"
#include "client/adapters/slots/directories.h"
#include "client/formats/settings/app_info.h"

namespace holdfast {
namespace {

// We run a task with the newest program of its plan class in app_info.xml. The stock client discards one whose very
// version is not listed there.
bool fit_to_app_info(AppVersion& version, const std::string& bytes) {
    if (bytes.empty()) {
        if (version.displaced) version.spec = *version.displaced;
        version.own = version.own && !version.displaced;
        return !version.own;
    }
    AppInfo info;
    read_app_info(bytes, info, {});
    VersionKey& key = version.spec.key;
    std::optional<VersionKey> newest;
    for (const AppInfo::Version& entry : info.versions) {
        VersionKey listed = entry.spec.key;
        if (listed.platform.empty()) listed.platform = key.platform;
        if (listed == key) return true;
        if (listed.app == key.app && listed.plan_class == key.plan_class && (!newest || listed.number > newest->number))
            newest = listed;
    }
    if (newest) key = *newest;
    return newest.has_value();
}

}  // namespace

Fitted fitted_to_app_infos(const Path& directory, const State& state) {
    std::optional<State> fitted;
    std::vector<std::string> discarded;
    for (const auto& [id, version] : state.versions) {
        const Path home = project_path(directory, directory_name(state.projects.at(version.project).url));
        const std::string bytes = read_settings_file(home / "app_info.xml", Links::refuse).value_or("");
        if (bytes.empty() && !version.own) continue;
        if (!fitted) fitted = state;
        if (fit_to_app_info(fitted->versions.at(id), bytes)) continue;
        for (const auto& [task_id, task] : state.tasks) {
            if (task.version == id) discarded.push_back(task.spec.name);
        }
    }
    return {std::move(fitted), std::move(discarded)};
}

}  // namespace holdfast
