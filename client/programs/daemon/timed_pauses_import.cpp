// Reads the timed_pauses.json of release 0.1.0.
#include <algorithm>

#include "client/io/http/json.h"
#include "client/programs/daemon/daemon.h"

namespace holdfast {
namespace {

template <class Record, class Command>
Status end_after(Control& control, const Record* record, Seconds left, Command resume) {
    if (record == nullptr || !record->suspended || record->suspended_until) return {};
    return left > Seconds(0) ? control.suspend(record->id, left) : control.command(record->id, resume);
}

}  // namespace

Status import_timed_pauses(const Path& directory, Control& control) {
    const Path file = directory / "timed_pauses.json";
    const auto stored = read_file(file).and_then(http::Json::parse);
    if (!stored) return stored.error().kind == ErrorKind::not_found ? Status() : fail(stored);
    // A wait comes back no longer than it was, whatever the clock did.
    const double since = std::max(unix_seconds(control.now().wall), (*stored)["time"].number());
    for (const http::Json& pause : (*stored)["pauses"].items()) {
        const Project* const project = control.find_project(pause["project_url"].text());
        if (project == nullptr) continue;
        const Seconds left(pause["until"].number() - since);
        const std::string task = pause["task_name"].text();
        Status saved = task.empty()
                           ? end_after(control, project, left, ProjectCommand::resume)
                           : end_after(control, control.find_task(project->id, task), left, TaskCommand::resume);
        if (!saved) return saved;
    }
    std::error_code error;
    std::filesystem::remove(file, error);
    return error ? fail_system(error, "cannot delete it") : sync_path(directory);
}

}  // namespace holdfast
