// holdfast status: once, or drawn again whenever the client says that something has changed.
#include "api/base/text.h"
#include "client/programs/cli/commands.h"
#include "client/programs/shared/progress.h"
#include "client/programs/shared/wording.h"

namespace holdfast::cli {
namespace {

constexpr std::size_t tasks_in_status = 12;

struct Picture {
    Json status;
    Json cards;
    Json projects;
    TaskList running;
    TaskList first;
    Json pauses;
};

Result<Picture> take_picture(const Client& client) {
    const auto status = client.get("status");
    if (!status) return fail(status);
    const auto cards = client.get("devices");
    if (!cards) return fail(cards);
    const auto projects = client.get("projects");
    if (!projects) return fail(projects);
    const auto running = client.tasks("activity=running");
    if (!running) return fail(running);
    const auto first = client.tasks("sort=state", tasks_in_status);
    if (!first) return fail(first);
    const auto pauses = client.get("timed_pauses");
    if (!pauses) return fail(pauses);
    return Picture{*status, *cards, (*projects)["projects"], *running, *first, (*pauses)["pauses"]};
}

Json json_of(const Client& client, const Picture& picture) {
    return Json::object({{"directory", http::text_or_null(to_utf8(client.directory()))},
                         {"status", picture.status},
                         {"devices", picture.cards["devices"]},
                         {"projects", picture.projects},
                         {"running_tasks", picture.running.tasks},
                         {"timed_pauses", picture.pauses}});
}

std::string project_state(const Json& project) {
    if (project["key_refused"].flag()) return "refuses the account key";
    std::vector<std::string> states;
    if (project["suspended"].flag()) states.emplace_back("paused");
    if (project["no_new_work"].flag()) states.emplace_back("takes no new work");
    if (project["ended"].flag()) states.emplace_back("ended");
    if (!project["scheduler_message"].is_null()) states.push_back("says: " + project["scheduler_message"].text());
    if (!project["contact_error"].is_null()) states.push_back(project["contact_error"].text());
    return states.empty() ? "active" : join(states, "; ");
}

std::vector<std::string> lines_of(const Client& client, const Picture& picture) {
    const Json& status = picture.status;
    std::vector<std::string> lines{
        fmt::format("Holdfast {} {}, up for {}", status["version"].text(), client.whereabouts(),
                    describe(Seconds(status["time"].number() - status["started_at"].number())))};
    const auto add = [&](const std::vector<std::string>& more) { lines.insert(lines.end(), more.begin(), more.end()); };
    for (const std::string& mode : status["modes"].keys()) {
        if (const Json why = status["modes"][mode]["reason"]; !why.is_null()) add(reason_lines(mode, why));
    }
    add({""});
    add(aligned(device_rows(picture.cards["devices"], picture.running.tasks, can_redraw(stdout))));
    add(fault_lines(picture.cards));
    add({""});
    std::vector<Row> rows{{"PROJECT", "ADDRESS", "STATE"}};
    for (const Json& project : picture.projects.items())
        rows.push_back({project["name"].text(), project["url"].text(), project_state(project)});
    add(rows.size() == 1 ? std::vector<std::string>{"No projects."} : aligned(rows));
    add({""});
    add(task_lines(picture.first, picture.cards["devices"]));
    for (const Json& pause : picture.pauses.items()) {
        lines.push_back(fmt::format("{} resumes in {}.",
                                    pause[pause["task_name"].is_null() ? "project_url" : "task_name"].text(),
                                    describe(Seconds(pause["until"].number() - status["time"].number()))));
    }
    return lines;
}

// The status comes every second, and at once when anything happens.
Status watch(const Client& client, bool json) {
    LiveLines screen(stdout);
    Status drawn;
    const Status followed = client.follow("events?topics=status", [&](const Json& /*status*/) {
        const auto picture = take_picture(client);
        if (!picture) {
            drawn = fail(picture);
        } else if (json) {
            print_line(json_of(client, *picture).dump());
        } else if (screen.on_terminal()) {
            screen.show(lines_of(client, *picture));
        } else {
            print_each(lines_of(client, *picture));
            print_line("");
        }
        return drawn && std::ferror(stdout) == 0;
    });
    return followed ? drawn : followed;
}

}  // namespace

Status show_status(const Invocation& invocation) {
    const auto client = Client::find(invocation);
    if (!client) return fail(client);
    if (invocation.follow) return watch(*client, invocation.json);
    const auto picture = take_picture(*client);
    if (!picture) return fail(picture);
    invocation.json ? print_json(json_of(*client, *picture)) : print_each(lines_of(*client, *picture));
    return {};
}

}  // namespace holdfast::cli
