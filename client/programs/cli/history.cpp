// holdfast logs and history: from the client, or from its directory while none is running.
#include <algorithm>
#include <set>

#include "client/programs/cli/commands.h"
#include "client/programs/cli/history_source.h"
#include "client/programs/shared/names.h"
#include "client/programs/shared/terminal.h"
#include "client/programs/shared/wording.h"

namespace holdfast::cli {
namespace {

constexpr int usual_limit = 100;
constexpr int largest_page = 1000;

void print_message(const Json& message) {
    const std::string project = message["project_name"].text();
    const std::string severity = message["severity"].text();
    print_line(fmt::format("{} [{}] {}{}", local_time(message["time"]), project.empty() ? "---" : project,
                           severity == "info" ? "" : severity + ": ", message["text"].text()),
               severity == "info"    ? Colour::none
               : severity == "error" ? Colour::red
                                     : Colour::yellow);
}

Status show_one(const HistorySource& source, const std::vector<Json>& tasks, const Invocation& invocation) {
    std::vector<Named> choices;
    choices.reserve(tasks.size());
    for (const Json& task : tasks) choices.push_back(named(Kind::task, task));
    const auto chosen = pick(choices, *invocation.name, {Kind::task});
    const auto task = chosen ? source.ended_task(chosen->record["id"].integer()) : fail(chosen);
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

Status show_ended_tasks(const HistorySource& source, const Invocation& invocation) {
    const auto page = source.ended_tasks(invocation.failed, invocation.name.value_or(""),
                                         invocation.name ? largest_page : invocation.limit.value_or(usual_limit));
    if (!page) return fail(page);
    std::vector<Json> tasks = (*page)["tasks"].items();
    if (invocation.name) return show_one(source, tasks, invocation);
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

// The history outlives its tasks, so their names come from the history itself too.
Result<IncidentFilter> incidents_of(const HistorySource& source, const std::string& name) {
    auto choices = source.cards_and_tasks(name);
    if (!choices) return fail(choices);
    std::set<std::string> known;
    for (const Named& choice : *choices) known.insert(choice.title);
    for (const IncidentFilter& filter :
         {IncidentFilter{.most = largest_page}, IncidentFilter{.task = name, .most = 1}}) {
        const auto history = source.incidents(filter);
        if (!history) return fail(history);
        for (const Json& incident : (*history)["incidents"].items()) {
            const std::string task = incident["task_name"].text();
            if (known.insert(task).second) choices->push_back({Kind::task, task, {task}});
        }
    }
    const auto chosen = pick(*choices, name, {Kind::card, Kind::task});
    if (!chosen) return fail(chosen);
    return chosen->kind == Kind::card ? IncidentFilter{.device = chosen->record["id"].text()}
                                      : IncidentFilter{.task = chosen->title};
}

}  // namespace

Status show_history(const Invocation& invocation) {
    const auto source = find_history(invocation);
    if (!source) return fail(source);
    if (invocation.ended || invocation.failed) return show_ended_tasks(**source, invocation);
    auto filter = invocation.name ? incidents_of(**source, *invocation.name) : IncidentFilter();
    if (!filter) return fail(filter);
    filter->most = invocation.limit.value_or(usual_limit);
    const auto history = (*source)->incidents(*filter);
    if (!history) return fail(history);
    if (invocation.json) {
        print_json(*history);
        return {};
    }
    std::vector<Json> incidents = (*history)["incidents"].items();
    std::reverse(incidents.begin(), incidents.end());  // a terminal shows the end
    for (const Json& incident : incidents) print_line(incident_line(incident));
    if (incidents.empty()) print_line("Nothing has gone wrong.");
    return {};
}

Status show_logs(const Invocation& invocation) {
    const auto source = find_history(invocation);
    const auto log = source ? (*source)->messages(invocation.limit.value_or(usual_limit)) : fail(source);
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
    return Client::find(invocation).and_then([&](const Client& client) {
        return client.follow(fmt::format("events?topics=message&after={}", last), show);
    });
}

}  // namespace holdfast::cli
