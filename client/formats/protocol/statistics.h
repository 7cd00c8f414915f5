// Credit, work done and bytes moved, as the stock client's files, GUI RPC and account managers have them.
#pragma once

#include "client/core/model/state.h"
#include "xml/writer.h"

namespace holdfast {

inline constexpr double credit_per_operation = 200 / 86400e9;  // BOINC's unit: 200 for a day at 1 GFLOPS

void write_project_statistics(xml::Writer& out, const Project& project);
void write_totals(xml::Writer& out, const Totals& totals);
void write_peaks(xml::Writer& out, const Outcome& outcome);
void write_daily_traffic(xml::Writer& out, const std::vector<Traffic>& days);

}  // namespace holdfast
