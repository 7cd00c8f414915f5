// Front ends turn the wording of some errors into codes, so those keep stock's.
#include "client/rpc/guirpc/operations.h"

namespace holdfast::guirpc {
namespace {

Result<ProjectId> named_project(const Control& control, xml::Element request) {
    const std::string url = request.text("project_url");
    if (url.empty()) return fail("Missing project URL");
    const Project* const project = control.find_project(url);
    if (project == nullptr) return fail("No such project");
    return project->id;
}

}  // namespace

Status command_project(Backend& backend, xml::Element request, ProjectCommand command) {
    const auto project = named_project(backend.control, request);
    if (!project) return fail(project);
    return backend.control.command(*project, command);
}

Status command_task(Backend& backend, xml::Element request, TaskCommand command) {
    const auto project = named_project(backend.control, request);
    if (!project) return fail(project);
    const Task* const task = backend.control.find_task(*project, request.text("name"));
    if (task == nullptr) return fail("no such result");
    return backend.control.command(task->id, command);
}

Status set_mode(Backend& backend, xml::Element request, ModeOf what) {
    if (request.flag("restore")) return backend.control.set_mode(what, std::nullopt, std::nullopt);
    // Misread as absent, a duration would make a short pause last for good.
    const double seconds = request.text("duration").empty() ? 0 : request.real("duration").value_or(-1);
    if (seconds < 0) return fail("The duration is not a number of seconds");
    const auto duration = seconds > 0 ? std::optional(Seconds(seconds)) : std::nullopt;
    if (request.flag("always")) return backend.control.set_mode(what, RunMode::always, duration);
    if (request.flag("auto")) return backend.control.set_mode(what, RunMode::automatic, duration);
    if (request.flag("never")) return backend.control.set_mode(what, RunMode::never, duration);
    return fail("Missing mode");
}

Status command_transfer(Backend& backend, xml::Element request, TransferCommand command) {
    const auto project = named_project(backend.control, request);
    if (!project) return fail(project);
    const File* const file = backend.control.find_file(*project, request.text("filename"));
    if (file == nullptr) return fail("No such file");
    return backend.services.command(file->id, command);
}

Status retry_network(Backend& backend, xml::Element) {
    return backend.services.retry_network();
}

Status run_benchmarks(Backend& backend, xml::Element) {
    backend.services.run_benchmarks();
    return {};
}

Status run_graphics(Backend&, xml::Element) {
    return fail("run_graphics_app exists only on macOS");
}

Status quit(Backend& backend, xml::Element) {
    backend.control.quit();
    return {};
}

}  // namespace holdfast::guirpc
