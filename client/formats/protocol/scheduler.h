// The scheduler protocol.
#pragma once

#include <string>
#include <string_view>

#include "client/core/model/scheduler_messages.h"

namespace holdfast {

std::string write_scheduler_request(const SchedulerRequest& request);

// A garbled or cut-off reply is an error. `request` is the one that it answers.
Result<SchedulerReply> read_scheduler_reply(std::string_view bytes, const SchedulerRequest& request);

}  // namespace holdfast
