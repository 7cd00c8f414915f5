// Writes settings as they are understood, for a manager to show and to send back. editor.h changes a file in place.
#pragma once

#include "api/base/result.h"
#include "client/core/model/settings.h"
#include "xml/writer.h"

namespace holdfast {

// The inside of <options>: every option that has an effect, defaults included.
void write_options(xml::Writer& out, Options options);

// The values inside <global_preferences>, apart from its source and its days.
void write_preference_values(xml::Writer& out, Preferences preferences);

// A file, whatever its mistakes, as a well-formed document. `in_force` stands in for an unreadable cc_config.xml.
Status write_as_understood(xml::Writer& out, std::string_view path, std::string_view bytes, const Options& in_force);

}  // namespace holdfast
