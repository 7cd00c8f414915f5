// Stock readers take the children of an unknown element for the parent's, so only stock's own elements appear here.
#include <algorithm>

#include "client/core/model/file_rules.h"
#include "client/formats/boinc_state/records.h"
#include "client/formats/protocol/host_blocks.h"
#include "client/formats/protocol/preference_blocks.h"
#include "client/formats/protocol/statistics.h"
#include "client/rpc/guirpc/operations.h"

namespace holdfast::guirpc {
namespace {

// The nearest of stock's codes. For a reason that has none, each task's own text explains.
int suspend_code(const std::optional<Reason>& reason) {
    constexpr int batteries = 1;
    constexpr int user_active = 2;
    constexpr int by_user = 4;
    constexpr int time_of_day = 8;
    constexpr int disk = 32;
    constexpr int no_recent_input = 128;
    constexpr int start_delay = 256;
    constexpr int exclusive_app = 512;
    constexpr int cpu_usage = 1024;
    constexpr int quota = 2048;
    constexpr int by_system = 4096;
    if (!reason) return 0;
    switch (reason->why) {
        case Why::computing_suspended:
        case Why::gpus_suspended:
        case Why::network_suspended: return by_user;
        case Why::storage_failing:
        case Why::disk_full: return disk;
        case Why::network_quota: return quota;
        case Why::starting: return start_delay;
        case Why::on_battery: return batteries;
        case Why::user_active: return user_active;
        case Why::outside_hours: return time_of_day;
        case Why::no_recent_input: return no_recent_input;
        case Why::exclusive_app: return exclusive_app;
        case Why::cpu_load: return cpu_usage;
        default: return by_system;
    }
}

void write_mode(xml::Writer& out, const std::string& subject, const ModeSetting& mode,
                const std::optional<Reason>& stopped, MonoTime now) {
    out.integer(subject + "_suspend_reason", suspend_code(stopped));
    out.integer(subject + "_mode", stock::mode_number(mode.at(now)));
    out.integer(subject + "_mode_perm", stock::mode_number(mode.lasting));
    out.real(subject + "_mode_delay", std::max((mode.temporary_until - now).count(), 0.0));
}

void write_transfer(const Control& control, const File& file, const TransferProgress* progress, const ProjectView& view,
                    xml::Writer& out) {
    const Project& project = control.state().projects.at(file.project);
    const bool upload = file.state == FileState::to_upload;
    out.open("file_transfer");
    out.text("project_url", project.url);
    write_truncated(out, "project_name", project.title());
    out.text("name", file.spec.name);
    out.real("nbytes", file.spec.bytes);
    out.real("max_nbytes", file.spec.max_bytes);
    out.integer("status", upload ? 1 : 0);  // whether the file is present
    out.open("persistent_file_xfer");
    out.integer("num_retries", file.failures);
    out.real("first_request_time", unix_seconds(file.first_tried));
    out.real("next_request_time", future_time(control.now(), file.retry_at));
    out.real("time_so_far", (file.transfer_time + (progress ? progress->elapsed : Seconds())).count());
    out.real("last_bytes_xferred", progress ? progress->bytes : file.transferred_bytes);
    out.boolean("is_upload", upload);
    out.close();
    if (progress != nullptr) {
        const double left = std::max(file.spec.bytes - progress->bytes, 0.0);
        out.open("file_xfer");
        out.real("estimated_xfer_time_remaining",
                 progress->bytes_per_second > 0 ? left / progress->bytes_per_second : 0);
        out.real("bytes_xferred", progress->bytes);
        out.real("file_offset", progress->offset);
        out.real("xfer_speed", progress->bytes_per_second);
        out.text("url", progress->url);
        out.close();
    }
    write_wait(out, "project_backoff", control.now(), upload ? view.uploads_wait_until : view.downloads_wait_until);
    out.close();
}

int priority(Severity severity) {
    return severity == Severity::info ? 1 : severity == Severity::notice ? 2 : 3;
}

}  // namespace

void exchange_versions(Call& call) {
    call.peer->program = call.request.text("name").substr(0, 255);
    xml::Writer& out = call.out;
    out.open("server_version");
    out.integer("major", boinc_major);
    out.integer("minor", boinc_minor);
    out.integer("release", boinc_release);
}

void write_status(const Control& control, xml::Writer& out) {
    const ClientView view = control.view();
    const ClientRecord& client = control.state().client;
    const MonoTime now = control.now().mono;
    out.open("cc_status");
    // Codes 1 and 2 would have the Manager dial up or hang up.
    out.integer("network_status", 0);
    out.boolean("ams_password_error", client.manager.login_refused);
    write_mode(out, "task", client.computing, view.computing_stopped, now);
    write_mode(out, "gpu", client.gpus, view.gpus_stopped, now);
    write_mode(out, "network", client.network, view.network_stopped, now);
    out.boolean("disallow_attach", control.settings().options.disallow_attach);
    out.boolean("simple_gui_only", false);
    out.integer("max_event_log_lines", 2000);
}

void write_state(Call& call) {
    const Control& control = call.backend.control;
    xml::Writer& out = call.out;
    const ClientView view = control.view();
    out.open("client_state");
    write_host_info(out, view.host, view.card_groups, CoprocsInside::yes);
    for (const CardGroup& group : view.card_groups) {
        out.flag("have_cuda", group.best.resource == resource::nvidia);
        out.flag("have_ati", group.best.resource == resource::amd);
    }
    write_net_stats(out, control.state().client.net_stats);
    write_time_stats(out, control.state().client.availability, control.now().wall);
    write_each_project(call, WithWork::yes);
    if (!view.host.platforms.empty()) out.text("platform_name", view.host.platforms.front());
    write_client_version(out, "core_client_");
    out.boolean("executing_as_daemon", false);  // the Manager would try to start and stop a service of BOINC's
    for (const std::string& platform : view.host.platforms) out.text("platform", platform);
    write_preferences(control, out);
    const Project* const source = control.find_project(control.settings().preferences.source_project);
    if (source && !source->account.venue.empty()) write_truncated(out, "host_venue", source->account.venue);
}

void write_results(Call& call) {
    call.out.open("results");
    write_tasks(call, call.request.flag("active_only") ? WhichTasks::started : WhichTasks::all);
}

void write_projects(Call& call) {
    call.out.open("projects");
    write_each_project(call, WithWork::no);
}

void write_simple_info(Call& call) {
    call.out.open("simple_gui_info");
    write_each_project(call, WithWork::no);
    write_tasks(call, WhichTasks::started);
}

void write_screensaver_tasks(Call& call) {
    call.out.open("get_screensaver_tasks");
    call.out.integer("suspend_reason", suspend_code(call.backend.control.view().computing_stopped));
    write_tasks(call, WhichTasks::running);
}

void write_transfers(const Control& control, xml::Writer& out) {
    const ClientView view = control.view();
    std::map<ProjectId, ProjectView> projects;
    out.open("file_transfers");
    for (const auto& [id, file] : control.state().files) {
        if (!awaits_transfer(file)) continue;
        const auto moving = view.transfers.find(id);
        if (!projects.contains(file.project))
            projects[file.project] = control.view(control.state().projects.at(file.project));
        write_transfer(control, file, moving == view.transfers.end() ? nullptr : &moving->second,
                       projects[file.project], out);
    }
}

void write_host(const Control& control, xml::Writer& out) {
    const ClientView view = control.view();
    write_host_info(out, view.host, view.card_groups, CoprocsInside::yes);
}

void write_preferences(const Control& control, xml::Writer& out) {
    write_global_preferences(out, control.settings().preferences);
}

void write_messages(Call& call) {
    const std::int64_t seen = call.request.integer("seqno").value_or(0);
    xml::Writer& out = call.out;
    out.open("msgs");
    for (const Message& message : call.backend.control.messages()) {
        if (message.number <= seen) continue;
        out.open("msg");
        out.text("project", message.project);
        out.integer("pri", priority(message.severity));
        out.integer("seqno", message.number);
        out.text("body", message.text);  // not CDATA, which boinctui undoes before it parses
        out.integer("time", static_cast<std::int64_t>(unix_seconds(message.time)));
        out.close();
    }
}

void write_message_count(const Control& control, xml::Writer& out) {
    out.integer("seqno", control.messages().empty() ? 0 : control.messages().back().number);
}

}  // namespace holdfast::guirpc
