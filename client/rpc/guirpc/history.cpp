// The operations that show what has accumulated: notices, credit, reports, traffic and disk space.
#include <algorithm>

#include "api/base/text.h"
#include "client/formats/protocol/statistics.h"
#include "client/rpc/guirpc/operations.h"

namespace holdfast::guirpc {
namespace {

using namespace std::chrono_literals;

// Front ends put a notice's parts into a page as they are.
std::string as_html(std::string_view text) {
    std::vector<std::string> lines;
    for (const std::string_view line : split(text, '\n')) lines.push_back(xml::escape(line));
    return join(lines, "<br>");
}

void write_notice(xml::Writer& out, const Notice& notice) {
    out.open("notice");
    write_truncated(out, "title", as_html(notice.title));
    out.text("description", as_html(notice.text));
    out.real("create_time", unix_seconds(notice.published));
    out.real("arrival_time", unix_seconds(notice.arrived));
    out.boolean("is_private", notice.is_private);
    write_truncated(out, "project_name", as_html(notice.project));
    out.text("category", notice.from == Notice::From::client      ? "client"
                         : notice.from == Notice::From::scheduler ? "scheduler"
                                                                  : "");
    out.text("link", xml::escape(notice.link).size() <= 232 ? notice.link : "");  // a cut one would lead nowhere
    out.integer("seqno", notice.number);
    out.close();
}

}  // namespace

void write_notices(Call& call, Audience audience) {
    const std::deque<Notice>& notices = call.backend.services.notices();
    Peer& peer = *call.peer;
    std::int64_t seen = call.request.integer("seqno").value_or(0);
    const auto was_there = [&](const Notice& notice) { return notice.number <= peer.last_notice; };
    call.out.open("notices");
    // There is no way to name a notice that has gone. The number -1 has the peer drop all that it holds.
    if (static_cast<std::size_t>(std::ranges::count_if(notices, was_there)) < peer.notice_count) {
        write_notice(call.out, {.number = -1});
        seen = 0;
    }
    for (const Notice& notice : notices) {
        if (notice.number > seen && (audience == Audience::owner || !notice.is_private)) write_notice(call.out, notice);
    }
    peer.last_notice = notices.empty() ? 0 : notices.back().number;
    peer.notice_count = notices.size();
}

void write_statistics(Call& call) {
    call.out.open("statistics");
    for (const auto& [id, project] : call.backend.control.state().projects) write_project_statistics(call.out, project);
}

void write_old_results(Call& call) {
    const WallTime now = call.backend.control.now().wall;
    xml::Writer& out = call.out;
    out.open("old_results");
    for (const RecentReport& report : call.backend.services.recent_reports()) {
        if (now - report.acknowledged > 1h) continue;
        out.open("old_result");
        out.text("project_url", report.project_url);
        out.text("result_name", report.task);
        out.text("app_name", report.app);
        out.integer("exit_status", report.exit_status);
        out.real("elapsed_time", report.used.elapsed.count());
        out.real("cpu_time", report.used.cpu.count());
        out.real("completed_time", unix_seconds(report.ended));
        out.real("create_time", unix_seconds(report.acknowledged));
        out.close();
    }
}

void write_traffic(Call& call) {
    write_daily_traffic(call.out, call.backend.control.state().client.traffic);
}

void write_disk_usage(Call& call) {
    call.backend.services.measure_disk(
        [&control = call.backend.control, reply = call.reply_later()](const DiskReport& disk) {
            reply([&](xml::Writer& out) {
                out.open("disk_usage_summary");
                for (const auto& [id, project] : control.state().projects) {
                    out.open("project");
                    out.text("master_url", project.url);
                    out.real("disk_usage", disk.project_bytes.contains(id) ? disk.project_bytes.at(id) : 0);
                    out.close();
                }
                out.real("d_total", disk.total_bytes);
                out.real("d_free", disk.free_bytes);
                out.real("d_boinc", disk.client_bytes);
                out.real("d_allowed", disk.allowed_bytes);
            });
        });
}

void write_newer_version(Call& call) {
    const std::string page = call.backend.control.settings().options.client_download_url;
    call.backend.services.find_newer_version([page, reply = call.reply_later()](const OrRefusal<std::string>& version) {
        reply([&](xml::Writer& out) {
            if (!version) return write_error(out, version.error().message);
            write_truncated(out, "newer_version", *version);
            out.text("download_url", page);
        });
    });
}

}  // namespace holdfast::guirpc
