// Stock readers take the children of an unknown element for the parent's, so only stock's own elements appear here.
#include "client/guirpc/views.h"

#include <algorithm>

#include "client/guirpc/reply.h"
#include "client/guirpc/task_views.h"
#include "client/model/file_rules.h"
#include "client/wire/host_blocks.h"
#include "client/wire/preference_blocks.h"
#include "client/wire/project_blocks.h"

namespace holdfast::guirpc {
namespace {

// The wall time of something that is still to come, else 0.
double upcoming(const Now& now, MonoTime time) {
    return time > now.mono ? unix_seconds(now.to_wall(time)) : 0;
}

int mode_number(RunMode mode) {
    return mode == RunMode::always ? 1 : mode == RunMode::automatic ? 2 : 3;
}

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
    out.integer(subject + "_mode", mode_number(mode.at(now)));
    out.integer(subject + "_mode_perm", mode_number(mode.lasting));
    out.real(subject + "_mode_delay", std::max((mode.temporary_until - now).count(), 0.0));
}

void write_account(xml::Writer& out, const Account& account) {
    write_short(out, "user_name", account.user_name);
    write_short(out, "team_name", account.team_name);
    write_short(out, "host_venue", account.venue);
    write_short(out, "venue", account.venue);
    write_ids_and_credit(out, account);
}

void write_links(xml::Writer& out, const std::vector<Link>& links) {
    if (links.empty()) return;
    out.open("gui_urls");
    for (const Link& link : links) {
        out.open("gui_url");
        write_short(out, "name", link.name);
        write_short(out, "description", link.description);
        out.text("url", link.url);
        out.close();
    }
    out.close();
}

Seconds time_to(const Now& now, MonoTime time) {
    return std::max(time - now.mono, Seconds());
}

void write_project(const Backend& backend, const Project& project, xml::Writer& out) {
    const Control& control = backend.control;
    const Now now = control.now();
    const ProjectView view = control.view(project);
    out.open("project");
    out.text("master_url", project.url);
    write_short(out, "project_name", project.name);
    write_account(out, project.account);
    out.integer("hostid", project.host_id);
    out.integer("rpc_seqno", project.rpc_seqno);
    out.integer("nrpc_failures", project.contact.failures);
    out.real("min_rpc_time", upcoming(now, view.earliest_contact));
    out.real("next_rpc_time", project.next_contact ? upcoming(now, *project.next_contact) : 0);
    out.real("last_rpc_time", unix_seconds(project.last_contact));
    out.real("resource_share", project.preferences.resource_share);
    out.real("duration_correction_factor", 1);
    out.integer("sched_rpc_pending", project.update_wanted ? 1 : 0);  // 1: requested by the user
    out.flag("master_url_fetch_pending", project.master_wanted);
    out.flag("scheduler_rpc_in_progress", view.contacting);
    out.flag("suspended_via_gui", project.suspended);
    out.flag("dont_request_more_work", project.no_new_work);
    out.flag("detach_when_done", project.detach_when_done);
    out.flag("attached_via_acct_mgr", project.management.assigned);
    out.flag("trickle_up_pending", !project.trickles.empty());
    out.flag("ended", project.ended);
    out.flag("non_cpu_intensive", project.non_cpu_intensive);
    out.integer("njobs_success", project.totals.succeeded);
    out.integer("njobs_error", project.totals.failed);
    out.real("elapsed_time", project.totals.elapsed.count());
    out.real("download_backoff", time_to(now, view.downloads_wait_until).count());
    out.real("upload_backoff", time_to(now, view.uploads_wait_until).count());
    out.text("project_dir", fmt::format("{}/projects/{}", backend.data_directory, directory_name(project.url)));
    write_links(out, project.links);
    for (const auto& [resource, backoff] : project.no_work) {
        out.open("rsc_backoff_time");
        out.text("name", resource);
        out.real("value", upcoming(now, backoff.until));
        out.close();
    }
    for (const Resource& resource : project.without_apps) write_short(out, "no_rsc_apps", resource);
    const Management& management = project.management;
    for (const Resource& resource : management.assigned ? management.own_unwanted : project.preferences.unwanted) {
        write_short(out, "no_rsc_pref", resource);
    }
    for (const Resource& resource : management.unwanted) write_short(out, "no_rsc_ams", resource);
    out.close();
}

void write_transfer(const Control& control, const File& file, const TransferProgress* progress, const ProjectView& view,
                    xml::Writer& out) {
    const Project& project = control.state().projects.at(file.project);
    const bool upload = file.state == FileState::to_upload;
    out.open("file_transfer");
    out.text("project_url", project.url);
    write_short(out, "project_name", project.title());
    out.text("name", file.spec.name);
    out.real("nbytes", file.spec.bytes);
    out.real("max_nbytes", file.spec.max_bytes);
    out.integer("status", upload ? 1 : 0);  // whether the file is present
    out.open("persistent_file_xfer");
    out.integer("num_retries", file.failures);
    out.real("first_request_time", unix_seconds(file.first_tried));
    out.real("next_request_time", upcoming(control.now(), file.retry_at));
    out.real("last_bytes_xferred", progress ? progress->bytes : 0);
    out.boolean("is_upload", upload);
    out.close();
    out.real("project_backoff",
             time_to(control.now(), upload ? view.uploads_wait_until : view.downloads_wait_until).count());
    if (progress != nullptr) {
        out.open("file_xfer");
        out.real("bytes_xferred", progress->bytes);
        out.real("xfer_speed", progress->bytes_per_second);
        if (progress->bytes_per_second > 0 && file.spec.bytes > progress->bytes) {
            out.real("estimated_xfer_time_remaining", (file.spec.bytes - progress->bytes) / progress->bytes_per_second);
        }
        out.close();
    }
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
    out.close();
}

void write_status(const Control& control, xml::Writer& out) {
    const ClientView view = control.view();
    const ClientRecord& client = control.state().client;
    const MonoTime now = control.now().mono;
    out.open("cc_status");
    // Codes 1 and 2 would have the Manager dial up or hang up.
    out.integer("network_status", 0);
    write_mode(out, "task", client.computing, view.computing_stopped, now);
    write_mode(out, "gpu", client.gpus, view.gpus_stopped, now);
    write_mode(out, "network", client.network, view.network_stopped, now);
    out.boolean("disallow_attach", control.settings().options.disallow_attach);
    out.integer("max_event_log_lines", 2000);
    out.close();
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
    out.open("time_stats");
    out.real("client_start_time", unix_seconds(view.started));
    out.real("now", unix_seconds(control.now().wall));
    out.close();
    TaskWriter tasks(control, out);
    for (const auto& [id, project] : control.state().projects) {
        write_project(call.backend, project, out);
        tasks.write_work_of(id);
    }
    if (!view.host.platforms.empty()) out.text("platform_name", view.host.platforms.front());
    write_client_version(out, "core_client_");
    for (const std::string& platform : view.host.platforms) out.text("platform", platform);
    write_preferences(control, out);
    out.close();
}

void write_results(const Control& control, xml::Element request, xml::Writer& out) {
    out.open("results");
    TaskWriter(control, out)
        .write_results(request.flag("active_only") ? TaskWriter::Which::started : TaskWriter::Which::all);
    out.close();
}

void write_projects(Call& call) {
    const Control& control = call.backend.control;
    xml::Writer& out = call.out;
    out.open("projects");
    for (const auto& [id, project] : control.state().projects) write_project(call.backend, project, out);
    out.close();
}

void write_simple_info(Call& call) {
    const Control& control = call.backend.control;
    xml::Writer& out = call.out;
    out.open("simple_gui_info");
    for (const auto& [id, project] : control.state().projects) write_project(call.backend, project, out);
    TaskWriter(control, out).write_results(TaskWriter::Which::started);
    out.close();
}

void write_screensaver_tasks(const Control& control, xml::Writer& out) {
    out.open("get_screensaver_tasks");
    out.integer("suspend_reason", suspend_code(control.view().computing_stopped));
    TaskWriter(control, out).write_results(TaskWriter::Which::running);
    out.close();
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
    out.close();
}

void write_host(const Control& control, xml::Writer& out) {
    const ClientView view = control.view();
    write_host_info(out, view.host, view.card_groups, CoprocsInside::yes);
}

void write_preferences(const Control& control, xml::Writer& out) {
    write_global_preferences(out, control.settings().preferences);
}

void write_messages(const Control& control, xml::Element request, xml::Writer& out) {
    const std::int64_t seen = request.integer("seqno").value_or(0);
    out.open("msgs");
    for (const Message& message : control.messages()) {
        if (message.number <= seen) continue;
        out.open("msg");
        out.text("project", message.project);
        out.integer("pri", priority(message.severity));
        out.integer("seqno", message.number);
        out.text("body", message.text);  // not CDATA, which boinctui undoes before it parses
        out.integer("time", static_cast<std::int64_t>(unix_seconds(message.time)));
        out.close();
    }
    out.close();
}

void write_message_count(const Control& control, xml::Writer& out) {
    out.integer("seqno", control.messages().empty() ? 0 : control.messages().back().number);
}

}  // namespace holdfast::guirpc
