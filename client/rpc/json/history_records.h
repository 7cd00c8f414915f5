// Messages, incidents and ended tasks as the API shows them. They need no running client, so the command line shows
// the stored ones in the same form.
#pragma once

#include "client/core/model/event_log.h"
#include "client/core/model/task_history.h"
#include "client/io/http/json.h"

namespace holdfast::web {

http::Json date(WallTime time);  // null for the epoch

http::Json to_json(const Message& message);
Message message_from(const http::Json& record);

http::Json to_json(const Incident& incident, const http::Json& device_label);

enum class WithStderr { no, yes };
http::Json to_json(const EndedTask& task, const http::Json& device_label, WithStderr with_stderr);

}  // namespace holdfast::web
