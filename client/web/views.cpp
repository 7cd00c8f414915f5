// The routes that read.
#include <algorithm>
#include <limits>
#include <tuple>

#include "api/base/text.h"
#include "client/web/handlers.h"
#include "client/web/records.h"

namespace holdfast::web {
namespace {

constexpr std::int64_t usual_page = 100;
constexpr std::int64_t largest_page = 1000;  // building a reply holds up the loop
constexpr std::int64_t no_bound = std::numeric_limits<std::int64_t>::max();

struct TaskFilter {
    const Project* project = nullptr;
    const Device* device = nullptr;
    std::optional<Stage> stage;
    std::optional<Activity> activity;
    std::string search;
};

TaskFilter read_filter(Call& call) {
    TaskFilter filter{.search = to_lower(call.parameter("search"))};
    if (const auto id = call.parameter("project_id"); !id.empty()) filter.project = call.project(id);
    if (const auto id = call.parameter("device_id"); !id.empty()) filter.device = call.device(id);
    if (const auto word = call.parameter("stage"); !word.empty())
        filter.stage = call.choice("stage", word, stage_words);
    if (const auto word = call.parameter("activity"); !word.empty()) {
        filter.activity = call.choice("activity", word, activity_words);
    }
    return filter;
}

bool passes(const Control& control, const Task& task, const TaskFilter& filter) {
    if (filter.project != nullptr && task.project != filter.project->id) return false;
    if (filter.stage && task.stage != *filter.stage) return false;
    if (!filter.search.empty() && !contains(to_lower(task.spec.name), filter.search)) return false;
    if (!filter.activity && filter.device == nullptr) return true;
    const TaskView view = control.view(task);
    if (filter.activity && view.activity != *filter.activity) return false;
    return filter.device == nullptr ||
           std::find(view.cards.begin(), view.cards.end(), filter.device->card.id) != view.cards.end();
}

}  // namespace

Reply get_status(Call& call) {
    return http::json_reply(status_json(call.control));
}

Reply get_devices(Call& call) {
    call.control.look();
    std::vector<const Device*> ordered;
    for (const auto& entry : call.control.state().devices) ordered.push_back(&entry.second);
    std::sort(ordered.begin(), ordered.end(), [](const Device* a, const Device* b) {
        return std::tie(a->card.resource, a->number) < std::tie(b->card.resource, b->number);
    });
    std::vector<Json> devices;
    devices.reserve(ordered.size());
    for (const Device* device : ordered) devices.push_back(to_json(call.control, *device));

    const ClientView view = call.control.view();
    std::vector<Json> unusable;
    unusable.reserve(view.unusable_cards.size());
    for (const UnusableCard& card : view.unusable_cards) unusable.push_back(to_json(card));
    return http::json_reply(
        Json::object({{"devices", devices}, {"unusable_cards", unusable}, {"driver_faults", view.driver_faults}}));
}

Reply get_device(Call& call) {
    call.control.look();
    const Device* const device = call.device(call.subject());
    return call.failed() ? call.failure() : http::json_reply(to_json(call.control, *device));
}

Reply get_tasks(Call& call) {
    const TaskFilter filter = read_filter(call);
    const std::int64_t offset = call.count("offset", 0, no_bound);
    const std::int64_t limit = call.count("limit", usual_page, largest_page);
    if (call.failed()) return call.failure();
    std::vector<Json> page;
    std::int64_t total = 0;
    for (const auto& [id, task] : call.control.state().tasks) {
        if (!passes(call.control, task, filter)) continue;
        if (total >= offset && total - offset < limit) page.push_back(to_json(call.control, task));
        ++total;
    }
    return http::json_reply(Json::object({{"tasks", page}, {"total", total}}));
}

Reply get_task(Call& call) {
    const Task* const task = call.task(call.subject());
    return call.failed() ? call.failure() : http::json_reply(to_json(call.control, *task));
}

Reply get_projects(Call& call) {
    std::vector<Json> projects;
    for (const auto& entry : call.control.state().projects) projects.push_back(to_json(call.control, entry.second));
    return http::json_reply(Json::object({{"projects", projects}}));
}

Reply get_project(Call& call) {
    const Project* const project = call.project(call.subject());
    return call.failed() ? call.failure() : http::json_reply(to_json(call.control, *project));
}

Reply get_history(Call& call) {
    IncidentFilter filter{.task = std::string(call.parameter("task_name")),
                          .most = static_cast<int>(call.count("limit", usual_page, largest_page))};
    if (const auto id = call.parameter("device_id"); !id.empty()) {
        if (const Device* const device = call.device(id)) filter.device = device->card.id;
    }
    if (call.failed()) return call.failure();
    std::vector<Json> incidents;
    for (const Incident& incident : call.control.incidents(filter))
        incidents.push_back(to_json(call.control, incident));
    return http::json_reply(Json::object({{"incidents", incidents}}));
}

Reply get_messages(Call& call) {
    const std::int64_t after = call.count("after", -1, no_bound);
    const std::int64_t limit = call.count("limit", usual_page, largest_page);
    if (call.failed()) return call.failure();
    const auto& all = call.control.messages();
    // One who follows the log must miss nothing; anyone else wants its end.
    auto next = after >= 0 ? std::partition_point(all.begin(), all.end(),
                                                  [&](const Message& message) { return message.number <= after; })
                           : all.end() - std::min<std::int64_t>(limit, std::ssize(all));
    std::vector<Json> messages;
    for (; next != all.end() && std::ssize(messages) < limit; ++next) messages.push_back(to_json(*next));
    return http::json_reply(Json::object({{"messages", messages}}));
}

}  // namespace holdfast::web
