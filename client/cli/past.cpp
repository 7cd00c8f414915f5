// The subcommands that show the log, and the tasks that have ended.
#include <algorithm>

#include "client/cli/commands.h"
#include "client/cli/names.h"
#include "client/cli/terminal.h"
#include "client/cli/wording.h"

namespace holdfast::cli {
namespace {

constexpr int usual_limit = 100;

void print_message(const Json& message) {
    const std::string project = message["project_name"].text();
    const std::string severity = message["severity"].text();
    print_line(fmt::format("{} [{}] {}{}", local_time(message["time"]), project.empty() ? "---" : project,
                           severity == "info" ? "" : severity + ": ", message["text"].text()),
               severity == "info"    ? Colour::none
               : severity == "error" ? Colour::red
                                     : Colour::yellow);
}

Status show_one(const Client& client, const std::vector<Json>& tasks, const Invocation& invocation) {
    std::vector<Named> choices;
    for (const Json& task : tasks) {
        const std::string name = task["name"].text();
        choices.push_back({Kind::task, name, {name}, fmt::format("history/tasks/{}", task["id"].integer())});
    }
    const auto chosen = pick(choices, *invocation.name, {Kind::task});
    const auto task = chosen ? client.get(chosen->path) : fail(chosen);
    if (!task) return fail(task);
    if (invocation.json) {
        print_json(*task);
        return {};
    }
    const Json& found = *task;
    print_line(fmt::format("{} {} at {}, after {}", chosen->title, found["outcome"].text(),
                           local_time(found["ended_at"]), describe(Seconds(found["elapsed_seconds"].number()))));
    if (!found["cause"].is_null()) print_line("Cause: " + found["cause"].text());
    if (!found["device_label"].is_null()) print_line("Card: " + found["device_label"].text());
    print_line(found["stderr"].text().empty() ? "It wrote no error output." : "The end of its error output:");
    print_lines(found["stderr"].text());
    return {};
}

}  // namespace

Status show_ended_tasks(const Invocation& invocation) {
    const auto client = Client::find(invocation);
    if (!client) return fail(client);
    const auto page = client->get(fmt::format(
        "history/tasks?limit={}&outcome={}&search={}", invocation.name ? 1000 : invocation.limit.value_or(usual_limit),
        invocation.failed ? "failed" : "", http::url_escaped(invocation.name.value_or(""))));
    if (!page) return fail(page);
    std::vector<Json> tasks = (*page)["tasks"].items();
    if (invocation.name) return show_one(*client, tasks, invocation);
    if (invocation.json) {
        print_json(*page);
        return {};
    }
    std::reverse(tasks.begin(), tasks.end());  // a terminal shows the end
    std::vector<Row> rows{{"ENDED", "TASK", "PROJECT", "TOOK", "OUTCOME"}};
    for (const Json& task : tasks) {
        rows.push_back({local_time(task["ended_at"]), task["name"].text(), task["project_name"].text(),
                        describe(Seconds(task["elapsed_seconds"].number())),
                        task["outcome"].text() + (task["cause"].is_null() ? "" : ": " + task["cause"].text())});
    }
    tasks.empty() ? print_line(invocation.failed ? "No task has failed." : "No task has ended.") : print_table(rows);
    return {};
}

Status show_logs(const Invocation& invocation) {
    const auto client = Client::find(invocation);
    if (!client) return fail(client);
    const auto log = client->get(fmt::format("messages?limit={}", invocation.limit.value_or(usual_limit)));
    if (!log) return fail(log);
    if (invocation.json && !invocation.follow) {
        print_json(*log);
        return {};
    }
    const auto show = [&](const Json& message) {
        invocation.json ? print_line(message.dump()) : print_message(message);
        return std::ferror(stdout) == 0;
    };
    const std::vector<Json> messages = (*log)["messages"].items();
    for (const Json& message : messages) show(message);
    if (!invocation.follow) return {};
    const std::int64_t last = messages.empty() ? 0 : messages.back()["number"].integer();
    return client->follow(fmt::format("events?topics=message&after={}", last), show);
}

}  // namespace holdfast::cli
