// Credit, work done, availability and traffic, as servers, GUI RPC and the stock client's files have them.
#pragma once

#include "client/core/model/host.h"
#include "client/core/model/state.h"
#include "xml/reader.h"
#include "xml/writer.h"

namespace holdfast {

inline constexpr double credit_per_operation = 200 / 86400e9;  // BOINC's unit: 200 for a day at 1 GFLOPS

void write_project_statistics(xml::Writer& out, const Project& project);
void write_totals(xml::Writer& out, const Totals& totals);
void write_peaks(xml::Writer& out, const Outcome& outcome);
void write_daily_traffic(xml::Writer& out, const std::vector<Traffic>& days);

// <time_stats> and <net_stats>: how much of the time the host works, and how fast its transfers are.
void write_time_stats(xml::Writer& out, const Availability& time, WallTime now);  // for servers and managers
void write_stored_time_stats(xml::Writer& out, const Availability& time);         // for client_state.xml
Availability read_time_stats(xml::Element block);

void write_net_stats(xml::Writer& out, const NetStats& stats);
NetStats read_net_stats(xml::Element block);

}  // namespace holdfast
