// The subcommands that tell a client what to do.
#include "api/base/plural.h"
#include "api/base/text.h"
#include "api/os/this_process.h"
#include "client/programs/cli/commands.h"
#include "client/programs/shared/local_services.h"
#include "client/programs/shared/names.h"
#include "client/programs/shared/terminal.h"
#include "client/programs/shared/wording.h"

namespace holdfast::cli {
namespace {

Status tell(const Client& client, std::string_view method, std::string_view path, const Json& body,
            std::string_view done) {
    if (const auto answer = client.call(method, path, body); !answer) return fail(answer);
    if (!done.empty()) print_line(done);
    return {};
}

Status post(const Client& client, const Named& thing, std::string_view verb, std::string_view state) {
    return tell(client, "POST", fmt::format("{}/{}", thing.path, verb), {},
                state.empty() ? "" : fmt::format("{} {}.", thing.title, state));
}

Status tell_for(const Client& client, std::string_view method, std::string_view path, std::vector<Json::Member> body,
                std::optional<Seconds> duration, std::string_view done) {
    body.emplace_back("duration_seconds", duration ? Json(duration->count()) : Json());
    return tell(client, method, path, Json::object(body),
                fmt::format("{}{}.", done, duration ? " for " + describe(*duration) : ""));
}

Status put_mode(const Client& client, std::string_view path, std::string_view mode, std::optional<Seconds> duration,
                std::string_view done) {
    return tell_for(client, "PUT", path, {{"mode", mode}}, duration, done);
}

Status set_card(const Client& client, const Named& card, std::string_view mode, std::optional<Seconds> duration) {
    return put_mode(client, card.path + "/mode", mode, duration,
                    fmt::format("{} is {}", card.title, mode == "automatic" ? "back in use" : mode));
}

Status set_every_card(const Client& client, std::string_view mode, std::optional<Seconds> duration) {
    const auto cards = candidates(client, "", {Kind::card});
    if (!cards) return fail(cards);
    if (cards->empty()) return fail("this client has no cards; `holdfast pause` stops all computing");
    for (const Named& card : *cards) {
        if (const Status set = set_card(client, card, mode, duration); !set) return set;
    }
    return {};
}

// The modes that `pause` and `resume` take as names.
std::string_view title_of_mode(std::string_view name) {
    return name == "computing" ? "Computing"
           : name == "gpus"    ? "GPU computing"
           : name == "network" ? "Network use"
                               : "";
}

Status resume_mode(const Client& client, const Json& status, std::string_view name) {
    const bool for_good = status["modes"][name]["lasting_mode"].text() == "never";
    return put_mode(client, fmt::format("modes/{}", name), for_good ? "automatic" : "restore", {},
                    fmt::format("{} has resumed", title_of_mode(name)));
}

// `mode` is what a card becomes.
Status hold(const Invocation& invocation, std::string_view mode, const std::vector<Kind>& kinds) {
    std::optional<Seconds> duration;
    if (invocation.duration) {
        const auto parsed = parse_duration(*invocation.duration);
        if (!parsed) return fail(parsed);
        duration = *parsed;
    }
    const auto client = Client::find(invocation);
    if (!client) return fail(client);
    const bool pausing = mode == "paused";
    if (const std::string name = to_lower(invocation.name.value_or("computing"));
        pausing && !title_of_mode(name).empty())
        return put_mode(*client, "modes/" + name, "never", duration, fmt::format("{} is paused", title_of_mode(name)));
    if (!invocation.name) return set_every_card(*client, mode, duration);

    const auto thing = resolve(*client, *invocation.name, kinds);
    if (!thing) return fail(thing);
    if (thing->kind == Kind::card) return set_card(*client, *thing, mode, duration);
    if (pausing) return tell_for(*client, "POST", thing->path + "/suspend", {}, duration, thing->title + " is paused");
    if (duration) return fail_with(Exit::usage, "a project is drained until you resume it, so leave out --for");
    return post(*client, *thing, "no_new_work", "takes no new work");
}

// A general pause is lifted by itself, so that `pause` and then `resume` leaves an excluded card excluded.
Status resume_everything(const Client& client) {
    const auto status = client.get("status");
    if (!status) return fail(status);
    const auto cards = candidates(client, "", {Kind::card});
    if (!cards) return fail(cards);
    bool was_paused = false;
    for (const char* name : {"computing", "gpus"}) {
        if ((*status)["modes"][name]["mode"].text() != "never") continue;
        was_paused = true;
        if (const Status set = resume_mode(client, *status, name); !set) return set;
    }
    bool card_held = false;
    for (const Named& card : *cards) {
        const std::string mode = card.record["mode"].text();
        if (mode == "automatic") continue;
        card_held = true;
        if (was_paused) {
            print_line(fmt::format("{} is still {}.", card.title, mode));
        } else if (const Status set = set_card(client, card, "automatic", {}); !set) {
            return set;
        }
    }
    if (!was_paused && !card_held) print_line("Neither computing nor any card was paused.");
    if ((*status)["modes"]["network"]["mode"].text() == "never")
        print_line("Network use is still paused, until `holdfast resume network`.");
    return {};
}

std::string work_in(const std::vector<Json>& tasks) {
    Seconds elapsed{};
    int finished = 0;
    for (const Json& task : tasks) {
        elapsed += Seconds(task["elapsed_seconds"].number());
        finished += task["outcome"]["succeeded"].flag() ? 1 : 0;
    }
    return describe(elapsed) + " of work" +
           (finished > 0 ? fmt::format(", {} finished but not reported", finished) : "");
}

bool must_ask(const Invocation& invocation) {
    return !invocation.agreed && is_terminal(stdin);
}

Status confirm(const std::string& loss) {
    print_line(loss, stderr);
    return ask_to_go_on(stderr);
}

std::string loss_by_abort(const Named& thing) {
    if (thing.kind == Kind::task)
        return fmt::format("Aborting task {} throws away {}.", thing.title, work_in({thing.record}));
    return fmt::format("Aborting job {} throws away its work, with {} of {} done.", thing.title,
                       thing.record["units_done"].integer(), counted(thing.record["units"].integer(), "unit"));
}

}  // namespace

Status detach(const Invocation& invocation) {
    const auto client = Client::find(invocation);
    if (!client) return fail(client);
    const auto project = resolve(*client, invocation.name.value_or(""), {Kind::project});
    if (!project) return fail(project);
    if (must_ask(invocation)) {
        const auto held = client->tasks(fmt::format("project_id={}", project->record["id"].integer()));
        if (!held) return fail(held);
        const Status agreed =
            confirm(fmt::format("Detaching from {} ({}) deletes its files and {}, with {}.", project->title,
                                project->record["url"].text(), counted(held->total, "task"), work_in(held->tasks)));
        if (!agreed) return agreed;
    }
    return post(*client, *project, "detach", "is detached");
}

Status update(const Invocation& invocation) {
    const auto client = Client::find(invocation);
    if (!client) return fail(client);
    auto projects = candidates(*client, "", {Kind::project});
    if (!projects) return fail(projects);
    if (invocation.name) {
        const auto project = pick(*projects, *invocation.name, {Kind::project});
        if (!project) return fail(project);
        projects = std::vector{*project};
    }
    if (projects->empty()) print_line("No project is attached.");
    for (const Named& project : *projects) {
        if (const Status asked = post(*client, project, "update", "will be contacted now"); !asked) return asked;
    }
    return {};
}

Status pause(const Invocation& invocation) {
    return hold(invocation, "paused", {Kind::card, Kind::project, Kind::task});
}

Status drain(const Invocation& invocation) {
    return hold(invocation, "draining", {Kind::card, Kind::project});
}

Status exclude(const Invocation& invocation) {
    return hold(invocation, "excluded", {Kind::card});
}

Status resume(const Invocation& invocation) {
    const auto client = Client::find(invocation);
    if (!client) return fail(client);
    if (!invocation.name) return resume_everything(*client);
    if (const std::string name = to_lower(*invocation.name); !title_of_mode(name).empty())
        return client->get("status").and_then([&](const Json& status) { return resume_mode(*client, status, name); });
    const auto thing = resolve(*client, *invocation.name, {Kind::card, Kind::project, Kind::task});
    if (!thing) return fail(thing);
    if (thing->kind == Kind::card) return set_card(*client, *thing, "automatic", {});
    if (thing->record["no_new_work"].flag()) {
        if (const Status allowed = post(*client, *thing, "allow_new_work", ""); !allowed) return allowed;
    }
    return post(*client, *thing, "resume", "has resumed");
}

Status abort(const Invocation& invocation) {
    const std::string name = invocation.name.value_or("");
    const std::vector<Kind> kinds{Kind::task, Kind::job};
    const auto client = Client::find(invocation);
    const auto directory = own_directory(invocation.directory);
    auto choices = client ? candidates(*client, name, kinds) : std::vector<Named>();
    if (!choices) return fail(choices);
    const auto jobs = directory && invocation.host.empty() ? local_jobs(*directory) : std::vector<Json>();
    if (!jobs) return fail(jobs);
    for (const Json& job : *jobs) choices->push_back(named(Kind::job, job));

    const auto thing = pick(*choices, name, kinds);
    if (!thing) return client ? fail(thing) : fail(client);
    if (const Status agreed = must_ask(invocation) ? confirm(loss_by_abort(*thing)) : Status(); !agreed) return agreed;
    if (thing->kind == Kind::task) return post(*client, *thing, "abort", "is aborted");
    if (const Status aborted = abort_job(*directory, thing->record["id"].integer()); !aborted) return aborted;
    print_line(fmt::format("Job {} is aborted.", thing->title));
    return {};
}

Status quit(const Invocation& invocation) {
    if (!invocation.host.empty()) {
        const auto client = Client::find(invocation);
        return client ? tell(*client, "POST", "quit", {}, "The client is stopping.") : fail(client);
    }
    // Never the system's client unless it is named: a second `quit` must not stop it by accident.
    const auto directory = own_directory(invocation.directory);
    if (!directory) return fail(directory);
    const auto stopped = stop_local(*directory);
    if (!stopped) return fail(stopped);
    print_line(stopped->empty() ? fmt::format("Nothing is running in {}.", to_utf8(*directory))
                                : fmt::format("Stopped {}.", *stopped));
    return {};
}

}  // namespace holdfast::cli
