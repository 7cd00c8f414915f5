#include "client/process/task_sandbox.h"

#include "api/base/lookup.h"
#include "api/base/text.h"
#include "client/policy/sandboxing.h"
#include "client/process/directories.h"

namespace holdfast {
namespace {

namespace fs = std::filesystem;

// Administrators and packages link these to places that tasks could otherwise read, such as /etc.
constexpr const char* linkable[] = {"projects",         "slots",         "holdfast.db",        "gui_rpc_auth.cfg",
                                    "project_init.xml", "cc_config.xml", "acct_mgr_login.xml", "local-project",
                                    "holdfast.xml"};

// BOINC puts the data directory on the library path, and volunteers use that for libraries that a project forgot.
std::vector<Path> libraries_in(const Path& data_directory) {
    std::vector<Path> libraries;
    std::error_code error;
    for (fs::directory_iterator at(data_directory, error), end; !error && at != end; at.increment(error)) {
        const std::string name = at->path().filename();
        std::error_code gone;
        const bool named = name.starts_with("lib") && (name.ends_with(".so") || contains(name, ".so."));
        if (named && at->is_regular_file(gone)) libraries.push_back(at->path());
    }
    return libraries;
}

}  // namespace

std::optional<Sandbox> sandbox_of(const Launch& launch, const Path& data_directory) {
    const SandboxChoice choice = sandbox_choice(launch.settings.own, launch.project.url);
    if (!choice.on) return std::nullopt;
    const int slot = launch.task.slot.value_or(0);
    const Path project = project_path(data_directory, directory_name(launch.project.url));
    Sandbox sandbox{.readable = libraries_in(data_directory),
                    .writable = {slot_path(data_directory, slot), project},
                    .hidden = {data_directory},
                    .home = project / ".home",
                    .temporary = project / temporary_directory(slot)};
    std::vector<Path> places = entries_of(data_directory / "projects");
    for (const char* const name : linkable) places.push_back(data_directory / name);
    for (const Path& place : places) {
        std::error_code absent;
        if (!fs::is_symlink(place, absent)) continue;
        const Path target = fs::canonical(place, absent);
        sandbox.hidden.push_back(absent ? place : target);
    }
    sandbox.hidden.insert(sandbox.hidden.end(), launch.view.denied_nodes.begin(), launch.view.denied_nodes.end());
    sandbox.readable.insert(sandbox.readable.end(), choice.readable.begin(), choice.readable.end());
    sandbox.writable.insert(sandbox.writable.end(), choice.writable.begin(), choice.writable.end());
    return sandbox;
}

}  // namespace holdfast
