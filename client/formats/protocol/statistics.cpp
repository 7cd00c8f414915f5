#include "client/formats/protocol/statistics.h"

#include <algorithm>

#include "client/formats/boinc_state/records.h"

namespace holdfast {
namespace {

using stock::amount;
using stock::date;

void write_stored_fractions(xml::Writer& out, const Availability& time) {
    // The stock client takes 0 for an error.
    const auto fraction = [&](std::string_view name, double value) { out.real(name, std::max(value, 1e-6)); };
    fraction("on_frac", time.on);
    out.real("connected_frac", -1);  // unknown, as for the stock client on Linux
    fraction("cpu_and_network_available_frac", time.cpu_and_network);
    fraction("active_frac", time.active);
    fraction("gpu_active_frac", time.gpu_active);
    out.real("client_start_time", unix_seconds(time.measured - time.uptime));
    out.real("total_start_time", unix_seconds(time.first_started));
    out.real("total_duration", time.total.count());
    out.real("total_active_duration", time.total_active.count());
    out.real("total_gpu_active_duration", time.total_gpu_active.count());
}

}  // namespace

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

void write_time_stats(xml::Writer& out, const Availability& time, WallTime now) {
    out.open("time_stats");
    write_stored_fractions(out, time);
    out.real("now", unix_seconds(now));
    out.real("previous_uptime", time.previous_uptime.count());
    out.real("session_active_duration", time.session_active.count());
    out.real("session_gpu_active_duration", time.session_gpu_active.count());
    out.close();
}

void write_stored_time_stats(xml::Writer& out, const Availability& time) {
    out.open("time_stats");
    write_stored_fractions(out, time);
    out.real("previous_uptime", time.uptime.count());
    out.real("last_update", unix_seconds(time.measured));
    out.close();
}

Availability read_time_stats(xml::Element block) {
    const auto fraction = [&](std::string_view name) {
        const double value = amount(block, name);
        return value > 0 && value <= 1 ? value : 1;
    };
    return {.on = fraction("on_frac"),
            .active = fraction("active_frac"),
            .gpu_active = fraction("gpu_active_frac"),
            .measured = date(block, "last_update"),
            .cpu_and_network = fraction("cpu_and_network_available_frac"),
            .first_started = date(block, "total_start_time"),
            .total = Seconds(amount(block, "total_duration")),
            .total_active = Seconds(amount(block, "total_active_duration")),
            .total_gpu_active = Seconds(amount(block, "total_gpu_active_duration")),
            .uptime = Seconds(amount(block, "previous_uptime"))};
}

void write_net_stats(xml::Writer& out, const NetStats& stats) {
    out.open("net_stats");
    out.real("bwup", stats.up.speed);
    out.real("avg_up", stats.up.average);
    out.real("avg_time_up", unix_seconds(stats.up.averaged));
    out.real("bwdown", stats.down.speed);
    out.real("avg_down", stats.down.average);
    out.real("avg_time_down", unix_seconds(stats.down.averaged));
    out.close();
}

NetStats read_net_stats(xml::Element block) {
    return {{amount(block, "bwup"), amount(block, "avg_up"), date(block, "avg_time_up")},
            {amount(block, "bwdown"), amount(block, "avg_down"), date(block, "avg_time_down")}};
}

}  // namespace holdfast
