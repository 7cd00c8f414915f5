// Pieces of replies that stock readers are particular about.
#pragma once

#include <string_view>

#include "api/base/result.h"
#include "api/base/time.h"
#include "xml/writer.h"

namespace holdfast::guirpc {

// For values that stock readers keep in 256 bytes, tags included, and lose if longer. A long one is cut, and marked.
void write_truncated(xml::Writer& out, std::string_view name, std::string_view text);

// The date of something that is still to come, else 0.
double future_time(const Now& now, MonoTime time);
void write_wait(xml::Writer& out, std::string_view name, const Now& now, MonoTime until);  // nothing once it is over

void write_error(xml::Writer& out, std::string_view message);
void write_outcome(xml::Writer& out, const Status& status);

}  // namespace holdfast::guirpc
