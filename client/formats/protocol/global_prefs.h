// <global_preferences> as a web site sent it: in replies, in requests and in global_prefs.xml.
#pragma once

#include "client/core/model/scheduler_messages.h"
#include "xml/writer.h"

namespace holdfast {

// Refuses damaged markup, which would go out again with every request.
Result<WebPreferences> read_web_preferences(std::string_view bytes);

// Only our own file says the venue: a scheduler fails a request that names one.
enum class WithVenue { no, yes };
void write_web_preferences(xml::Writer& out, const WebPreferences& preferences, WithVenue venue);

}  // namespace holdfast
