#include "client/formats/protocol/statistics.h"

#include <algorithm>

namespace holdfast {

void write_project_statistics(xml::Writer& out, const Project& project) {
    out.open("project_statistics");
    out.text("master_url", project.url);
    for (const CreditDay& credit : project.credit_history) {
        out.open("daily_statistics");
        out.real("day", unix_seconds(credit.day));
        out.real("user_total_credit", credit.user);
        out.real("user_expavg_credit", credit.user_recent);
        out.real("host_total_credit", credit.host);
        out.real("host_expavg_credit", credit.host_recent);
        out.close();
    }
    out.close();
}

void write_totals(xml::Writer& out, const Totals& totals) {
    out.real("cpu_ec", totals.cpu_operations * credit_per_operation);
    out.real("cpu_time", totals.cpu_time.count());
    out.real("gpu_ec", totals.card_operations * credit_per_operation);
    out.real("gpu_time", totals.card_time.count());
    out.integer("njobs_success", totals.succeeded);
    out.integer("njobs_error", totals.failed);
}

void write_daily_traffic(xml::Writer& out, const std::vector<Traffic>& days) {
    out.open("daily_xfers");
    for (std::size_t at = days.size(); at-- > 0;) {  // the newest first
        out.open("dx");
        out.integer("when", days[at].day);
        out.real("up", days[at].up);
        out.real("down", days[at].down);
        out.close();
    }
    out.close();
}

// Under the name of swap, every released client has sent the virtual size, and that is what projects compare.
void write_peaks(xml::Writer& out, const Outcome& outcome) {
    const auto peak = [&](std::string_view name, double bytes) {
        if (bytes > 0) out.integer(name, static_cast<std::int64_t>(std::min(bytes, 1e18)));
    };
    peak("final_peak_working_set_size", outcome.peak_memory_bytes);
    peak("final_peak_swap_size", outcome.peak_virtual_bytes);
    peak("final_peak_disk_usage", outcome.peak_disk_bytes);
}

}  // namespace holdfast
