#include "client/web/routes.h"

#include <algorithm>

#include "api/base/text.h"
#include "client/web/handlers.h"

namespace holdfast::web {
namespace {

using http::Problem;

struct Route {
    std::string_view method;
    std::string_view path;
    Reply (*handler)(Call&);
    std::string_view inputs;  // the parameters of a GET, or else the fields of the body
};

template <auto handler, auto argument>
Reply with(Call& call) {
    return handler(call, argument);
}

constexpr Route routes[] = {
    {"GET", "status", get_status},
    {"GET", "devices", get_devices},
    {"GET", "devices/*", get_device},
    {"PUT", "devices/*/mode", set_device_mode, "mode duration_seconds"},
    {"GET", "tasks", get_tasks, "offset limit project_id device_id stage activity search"},
    {"GET", "tasks/*", get_task},
    {"POST", "tasks/*/suspend", with<command_task, TaskCommand::suspend>},
    {"POST", "tasks/*/resume", with<command_task, TaskCommand::resume>},
    {"POST", "tasks/*/abort", with<command_task, TaskCommand::abort>},
    {"GET", "projects", get_projects},
    {"POST", "projects", attach, "url account_key name"},
    {"GET", "projects/*", get_project},
    {"POST", "projects/*/update", with<command_project, ProjectCommand::update>},
    {"POST", "projects/*/suspend", with<command_project, ProjectCommand::suspend>},
    {"POST", "projects/*/resume", with<command_project, ProjectCommand::resume>},
    {"POST", "projects/*/no_new_work", with<command_project, ProjectCommand::no_new_work>},
    {"POST", "projects/*/allow_new_work", with<command_project, ProjectCommand::allow_new_work>},
    {"POST", "projects/*/reset", with<command_project, ProjectCommand::reset>},
    {"POST", "projects/*/detach", with<command_project, ProjectCommand::detach>},
    {"GET", "history", get_history, "device_id task_name limit"},
    {"GET", "messages", get_messages, "after limit"},
    {"PUT", "modes/computing", with<set_mode, ModeOf::computing>, "mode duration_seconds"},
    {"PUT", "modes/gpus", with<set_mode, ModeOf::gpus>, "mode duration_seconds"},
    {"PUT", "modes/network", with<set_mode, ModeOf::network>, "mode duration_seconds"},
    {"POST", "quit", quit},
};

// A misspelt "duration_seconds" that was ignored would pause a card for good.
void refuse_unknown(Call& call, std::string_view name, std::string_view known) {
    const auto names = split(known, ' ');
    if (!name.empty() && std::find(names.begin(), names.end(), name) != names.end()) return;
    call.complain(Problem::bad_request,
                  fmt::format("\"{}\" means nothing here; this takes: {}", name, known.empty() ? "nothing" : known));
}

Reply follow(const Route& route, Call& call) {
    const bool reads = route.method == "GET";
    for (const auto& parameter : call.request.query) refuse_unknown(call, parameter.first, reads ? route.inputs : "");
    if (!reads && !call.request.body.empty()) {
        const auto body = Json::parse(call.request.body);
        if (!body) return http::error_reply(Problem::bad_request, body.error().message);
        if (!body->is_object()) return http::error_reply(Problem::bad_request, "the body must be a JSON object");
        call.body = *body;
        for (const std::string& key : body->keys()) refuse_unknown(call, key, route.inputs);
    }
    return call.failed() ? call.failure() : route.handler(call);
}

}  // namespace

Reply route(Call& call) {
    std::vector<std::string> methods;
    for (const Route& known : routes) {
        if (!call.request.path_matches(fmt::format("api/v1/{}", known.path))) continue;
        if (known.method == call.request.method) return follow(known, call);
        methods.emplace_back(known.method);
    }
    const std::string path = join(call.request.path, "/");
    if (methods.empty()) return http::error_reply(Problem::not_found, fmt::format("there is nothing at /{}", path));
    Reply reply =
        http::error_reply(Problem::method_not_allowed, fmt::format("/{} takes {}", path, join(methods, " or ")));
    reply.headers["Allow"] = join(methods, ", ");
    return reply;
}

}  // namespace holdfast::web
