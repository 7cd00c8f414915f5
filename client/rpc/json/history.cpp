// The routes that look back: incidents, tasks that have ended, and the cards' busy periods.
#include <limits>

#include "api/base/text.h"
#include "client/rpc/json/handlers.h"
#include "client/rpc/json/records.h"

namespace holdfast::web {
namespace {

using EndedOrder = EndedFilter::Order;

constexpr EnumNames<EndedOrder, 3> ended_order_names{
    {{EndedOrder::ended, "ended"}, {EndedOrder::name, "name"}, {EndedOrder::elapsed, "elapsed"}}};

DeviceId device_asked_for(Call& call) {
    const auto selector = call.parameter("device_id");
    const Device* const device = selector.empty() ? nullptr : call.device(selector);
    return device != nullptr ? device->card.id : DeviceId();
}

}  // namespace

Reply get_history(Call& call) {
    const IncidentFilter filter{device_asked_for(call), std::string(call.parameter("task_name")),
                                static_cast<int>(call.page().limit)};
    if (call.failed()) return call.failure();
    std::vector<Json> incidents;
    for (const Incident& incident : call.control.incidents(filter))
        incidents.push_back(to_json(incident, device_label(call.control, incident.device)));
    return http::json_reply(Json::object({{"incidents", incidents}}));
}

Reply get_ended_tasks(Call& call) {
    const Page page = call.page();
    const auto [order, descending] = call.sorting(ended_order_names, "-ended");
    EndedFilter filter{.device = device_asked_for(call),
                       .search = to_lower(call.parameter("search")),
                       .order = order,
                       .descending = descending,
                       .offset = page.offset,
                       .most = page.limit};
    if (const auto word = call.parameter("outcome"); !word.empty())
        filter.fate = call.choice("outcome", word, fate_names);
    if (call.failed()) return call.failure();
    const Result<EndedPage> found = call.control.ended_tasks(filter);
    if (!found) return http::status_reply(fail(found));
    std::vector<Json> tasks;
    for (const EndedTask& task : found->tasks)
        tasks.push_back(to_json(task, device_label(call.control, task.device), WithStderr::no));
    return http::json_reply(Json::object({{"tasks", tasks}, {"total", found->total}}));
}

Reply get_ended_task(Call& call) {
    const std::string& id = call.request.path.back();
    const Result<EndedPage> found = call.control.ended_tasks({.id = parse_integer(id).value_or(0)});
    if (!found) return http::status_reply(fail(found));
    if (found->tasks.empty())
        return http::error_reply(http::Problem::not_found,
                                 fmt::format("the history has no task with the id \"{}\"", id));
    const EndedTask& task = found->tasks.front();
    return http::json_reply(to_json(task, device_label(call.control, task.device), WithStderr::yes));
}

Reply get_spells(Call& call) {
    const DeviceId device = device_asked_for(call);
    const auto since = static_cast<double>(call.count("since", 0, std::numeric_limits<std::int64_t>::max()));
    if (call.failed()) return call.failure();
    std::vector<Json> spells;
    for (const BusyPeriod& period : call.control.busy_periods()) {
        if ((!device.empty() && period.device != device) || (period.to && unix_seconds(*period.to) < since)) continue;
        spells.push_back(Json::object({{"device_id", period.device},
                                       {"task_id", static_cast<std::int64_t>(period.task)},
                                       {"task_name", period.task_name},
                                       {"began_at", date(period.from)},
                                       {"ended_at", date(period.to.value_or(WallTime()))}}));
    }
    return http::json_reply(Json::object({{"spells", spells}}));
}

}  // namespace holdfast::web
