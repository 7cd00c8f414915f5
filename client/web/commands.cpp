// The routes that steer projects, tasks, cards and modes.
#include "client/web/handlers.h"
#include "client/web/records.h"
#include "client/web/timed_pauses.h"

namespace holdfast::web {

Reply attach(Call& call) {
    const std::string url = call.text_field("url");
    const std::string key = call.text_field("account_key");
    const std::string name = call.body["name"].is_null() ? "" : call.text_field("name");
    if (call.failed()) return call.failure();
    if (const Status attached = call.control.attach(url, key, name); !attached) return http::status_reply(attached);
    const Project* const project = call.control.find_project(canonical_url(url).value_or(url));
    return http::json_reply(project != nullptr ? to_json(call.control, *project) : Json::object({}));
}

Reply command_project(Call& call, ProjectCommand command) {
    const Project* const project = call.project(call.subject());
    if (call.failed()) return call.failure();
    return http::status_reply(call.control.command(project->id, command));
}

Reply command_task(Call& call, TaskCommand command) {
    const Task* const task = call.task(call.subject());
    if (call.failed()) return call.failure();
    return http::status_reply(call.control.command(task->id, command));
}

Reply suspend_project(Call& call) {
    const Project* const project = call.project(call.subject());
    const auto duration = call.duration_field();
    if (call.failed()) return call.failure();
    const Status timed = call.around.pauses.set({project->url, ""}, duration);
    return timed ? command_project(call, ProjectCommand::suspend) : http::status_reply(timed);
}

Reply suspend_task(Call& call) {
    const Task* const task = call.task(call.subject());
    const auto duration = call.duration_field();
    if (call.failed()) return call.failure();
    const std::string& url = call.control.state().projects.at(task->project).url;
    const Status timed = call.around.pauses.set({url, task->spec.name}, duration);
    return timed ? command_task(call, TaskCommand::suspend) : http::status_reply(timed);
}

Reply get_timed_pauses(Call& call) {
    return http::json_reply(call.around.pauses.list());
}

Reply set_mode(Call& call, ModeOf what) {
    const auto mode = call.choice("mode", call.text_field("mode"), run_mode_words);
    const auto duration = call.duration_field();
    if (duration && !mode) call.complain(http::Problem::bad_request, "\"restore\" takes no duration");
    if (call.failed()) return call.failure();
    return http::status_reply(call.control.set_mode(what, mode, duration));
}

Reply set_device_mode(Call& call) {
    const Device* const device = call.device(call.subject());
    const DeviceMode mode = call.choice("mode", call.text_field("mode"), device_mode_words);
    const auto duration = call.duration_field();
    if (call.failed()) return call.failure();
    const DeviceId id = device->card.id;
    return http::status_reply(call.control.set_device_mode(id, mode, duration));
}

Reply quit(Call& call) {
    call.around.quit();
    return http::status_reply({});
}

}  // namespace holdfast::web
