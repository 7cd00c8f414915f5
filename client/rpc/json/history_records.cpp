#include "client/rpc/json/history_records.h"

#include "client/rpc/json/enum_names.h"

namespace holdfast::web {

using http::Json;
using http::text_or_null;

Json date(WallTime time) {
    return time == WallTime() ? Json() : Json(unix_seconds(time));
}

Json to_json(const Message& message) {
    return Json::object({{"number", message.number},
                         {"time", date(message.time)},
                         {"severity", enum_name(severity_names, message.severity)},
                         {"project_name", text_or_null(message.project)},
                         {"text", message.text}});
}

Message message_from(const Json& record) {
    Message message{.number = record["number"].integer(),
                    .time = from_unix_seconds(record["time"].number()),
                    .project = record["project_name"].text(),
                    .text = record["text"].text()};
    for (const auto& [severity, word] : severity_names) {
        if (word == record["severity"].text()) message.severity = severity;
    }
    return message;
}

Json to_json(const Incident& incident, const Json& device_label) {
    return Json::object({{"time", date(incident.time)},
                         {"device_id", text_or_null(incident.device)},
                         {"device_label", device_label},
                         {"task_name", text_or_null(incident.task)},
                         {"event", incident.happened},
                         {"action", text_or_null(incident.done)},
                         {"work_lost_seconds", incident.work_lost.count()}});
}

Json to_json(const EndedTask& task, const Json& device_label, WithStderr with_stderr) {
    std::vector<Json::Member> members{{"id", task.id},
                                      {"name", task.name},
                                      {"project_name", task.project},
                                      {"project_url", task.project_url},
                                      {"application", task.application},
                                      {"device_id", text_or_null(task.device)},
                                      {"device_label", device_label},
                                      {"outcome", enum_name(fate_names, fate_of(task))},
                                      {"exit_status", task.exit_status},
                                      {"cause", text_or_null(task.cause)},
                                      {"fraction_done", task.progress.fraction},
                                      {"elapsed_seconds", task.progress.elapsed.count()},
                                      {"cpu_seconds", task.progress.cpu.count()},
                                      {"restarts", task.restarts},
                                      {"received_at", date(task.received)},
                                      {"ended_at", date(task.ended)}};
    if (with_stderr == WithStderr::yes) members.emplace_back("stderr", task.stderr_tail);
    return Json::object(members);
}

}  // namespace holdfast::web
