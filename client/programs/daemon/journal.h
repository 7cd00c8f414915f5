// The log as systemd's journal wants it: with a priority, and without a time.
#pragma once

#include "client/core/model/event_log.h"

namespace holdfast {

bool output_is_journal();
void write_to_journal(const Message& message);

}  // namespace holdfast
