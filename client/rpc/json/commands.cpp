// The routes that control projects, tasks, cards and modes.
#include "client/rpc/json/handlers.h"
#include "client/rpc/json/pending_attaches.h"
#include "client/rpc/json/records.h"

namespace holdfast::web {

Reply attach(Call& call) {
    const std::string url = call.text_field("url");
    const std::string key = call.text_field("account_key");
    const std::string name = call.body["name"].is_null() ? "" : call.text_field("name");
    const bool wait = call.flag_field("wait");
    if (call.failed()) return call.failure();
    if (const Status attached = call.control.attach(url, key, name); !attached) return http::status_reply(attached);
    const Project* const project = call.control.find_project(canonical_url(url).value_or(url));
    if (project == nullptr) return http::json_reply(Json::object({}));
    if (!wait) return http::json_reply(to_json(call.control, *project));
    PendingAttaches& pending = call.backend.pending_attaches;
    return {.later = [&pending, project](const auto& exchange) { pending.await(*project, exchange); }};
}

Reply command_project(Call& call, ProjectCommand command) {
    const Project* const project = call.project(call.subject());
    return call.failed() ? call.failure() : http::status_reply(call.control.command(project->id, command));
}

Reply command_task(Call& call, TaskCommand command) {
    const Task* const task = call.task(call.subject());
    return call.failed() ? call.failure() : http::status_reply(call.control.command(task->id, command));
}

Reply suspend_project(Call& call) {
    const Project* const project = call.project(call.subject());
    const auto duration = call.duration_field();
    return call.failed() ? call.failure() : http::status_reply(call.control.suspend(project->id, duration));
}

Reply suspend_task(Call& call) {
    const Task* const task = call.task(call.subject());
    const auto duration = call.duration_field();
    return call.failed() ? call.failure() : http::status_reply(call.control.suspend(task->id, duration));
}

Reply get_timed_pauses(Call& call) {
    const State& state = call.control.state();
    const Now now = call.control.now();
    std::vector<Json> pauses;
    const auto add = [&](const auto& record, const Project& project, std::string_view task) {
        if (!record.suspended || !record.suspended_until) return;
        pauses.push_back(Json::object({{"project_url", project.url},
                                       {"task_name", http::text_or_null(task)},
                                       {"until", date(now.to_wall(*record.suspended_until))}}));
    };
    for (const auto& [id, project] : state.projects) add(project, project, "");
    for (const auto& [id, task] : state.tasks) add(task, state.projects.at(task.project), task.spec.name);
    return http::json_reply(Json::object({{"time", date(now.wall)}, {"pauses", pauses}}));
}

Reply set_mode(Call& call, ModeOf what) {
    const auto mode = call.choice("mode", call.text_field("mode"), run_mode_names);
    const auto duration = call.duration_field();
    if (duration && !mode) call.reject(http::Problem::bad_request, "\"restore\" takes no duration");
    return call.failed() ? call.failure() : http::status_reply(call.control.set_mode(what, mode, duration));
}

Reply set_device_mode(Call& call) {
    const Device* const device = call.device(call.subject());
    const DeviceMode mode = call.choice("mode", call.text_field("mode"), device_mode_names);
    const auto duration = call.duration_field();
    if (call.failed()) return call.failure();
    const DeviceId id = device->card.id;
    return http::status_reply(call.control.set_device_mode(id, mode, duration));
}

Reply quit(Call& call) {
    call.backend.quit();
    return http::status_reply({});
}

}  // namespace holdfast::web
