// Writes cc_config.xml's options as they are understood, for a manager to show and to send back.
#pragma once

#include "client/core/model/settings.h"
#include "xml/writer.h"

namespace holdfast {

// The inside of <options>: every option that has an effect, defaults included.
void write_options(xml::Writer& out, Options options);

// Whether this is a stock option or log flag that is accepted and has no effect.
bool is_inert_option(std::string_view block, std::string_view name);

}  // namespace holdfast
