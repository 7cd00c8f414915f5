// Front ends turn the wording of some errors into codes, so those keep stock's.
#include "client/guirpc/commands.h"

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

Status attach(Control& control, xml::Element request) {
    const std::string url = request.text("project_url");
    const std::string authenticator = request.text("authenticator");
    if (url.empty()) return fail("Missing URL");
    if (authenticator.empty()) return fail("Missing authenticator");
    if (control.find_project(url) != nullptr) return fail("Already attached to project");
    return control.attach(url, authenticator, request.text("project_name"));
}

Status steer_project(Control& control, xml::Element request, ProjectCommand command) {
    const auto project = named_project(control, request);
    if (!project) return fail(project);
    return control.command(*project, command);
}

Status steer_task(Control& control, xml::Element request, TaskCommand command) {
    const auto project = named_project(control, request);
    if (!project) return fail(project);
    const Task* const task = control.find_task(*project, request.text("name"));
    if (task == nullptr) return fail("no such result");
    return control.command(task->id, command);
}

Status set_mode(Control& control, xml::Element request, ModeOf what) {
    if (request.flag("restore")) return control.set_mode(what, std::nullopt, std::nullopt);
    // Misread as absent, a duration would make a short pause last for good.
    const double seconds = request.text("duration").empty() ? 0 : request.real("duration").value_or(-1);
    if (seconds < 0) return fail("The duration is not a number of seconds");
    const auto duration = seconds > 0 ? std::optional(Seconds(seconds)) : std::nullopt;
    if (request.flag("always")) return control.set_mode(what, RunMode::always, duration);
    if (request.flag("auto")) return control.set_mode(what, RunMode::automatic, duration);
    if (request.flag("never")) return control.set_mode(what, RunMode::never, duration);
    return fail("Missing mode");
}

Status quit(Control& control, xml::Element) {
    control.quit();
    return {};
}

}  // namespace holdfast::guirpc
