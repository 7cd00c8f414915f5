// The blocks in which the user's preferences and proxy go to schedulers, applications, managers and the stock client.
#pragma once

#include "client/core/model/settings.h"
#include "xml/reader.h"
#include "xml/writer.h"

namespace holdfast {

void write_global_preferences(xml::Writer& out, const Preferences& preferences);

// <proxy_info>, as managers and the stock client's state have it.
Proxy read_proxy_info(xml::Element info);
void write_proxy_info(xml::Writer& out, const Proxy& proxy);

}  // namespace holdfast
