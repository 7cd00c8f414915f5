// <time_stats> and <net_stats>: how much of the time the host works, and how fast its transfers are.
#pragma once

#include "client/core/model/host.h"
#include "xml/reader.h"
#include "xml/writer.h"

namespace holdfast {

void write_time_stats(xml::Writer& out, const Availability& time, WallTime now);  // for servers and managers
void write_stored_time_stats(xml::Writer& out, const Availability& time);         // for client_state.xml
Availability read_time_stats(xml::Element block);

void write_net_stats(xml::Writer& out, const NetStats& stats);
NetStats read_net_stats(xml::Element block);

}  // namespace holdfast
