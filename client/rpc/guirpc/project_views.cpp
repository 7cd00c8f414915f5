// Projects, as stock front ends expect them.
#include <algorithm>

#include "client/core/policy/device_eligibility.h"
#include "client/core/policy/runtime_estimate.h"
#include "client/core/policy/work_fetch/rpc_backoff.h"
#include "client/formats/boinc_state/records.h"
#include "client/formats/protocol/project_blocks.h"
#include "client/rpc/guirpc/operations.h"

namespace holdfast::guirpc {
namespace {

void write_links(xml::Writer& out, const std::vector<Link>& links) {
    if (links.empty()) return;
    out.open("gui_urls");
    for (const Link& link : links) {
        out.open("gui_url");
        write_truncated(out, "name", link.name);
        write_truncated(out, "description", link.description);
        out.text("url", link.url);
        out.close();
    }
    out.close();
}

// The simple view reads a project's pictures again whenever this grows.
WallTime project_files_time(const Control& control, const Project& project) {
    const auto is_present = [&](const FileRef& ref) {
        const File* const file = control.find_file(project.id, ref.file_name);
        return file != nullptr && file->state == FileState::present;
    };
    const std::vector<FileRef>& files = project.project_files;
    return !files.empty() && std::ranges::all_of(files, is_present) ? project.last_contact : WallTime();
}

// Minus its part of the recent work over its part of the shares.
double priority_of(const Control& control, const Project& project, WallTime now) {
    double all = 0;
    for (const auto& [id, other] : control.state().projects) all += recent_work(control.settings(), other, now);
    const double part = all > 0 ? recent_work(control.settings(), project, now) / all : 0;
    const double share = project.preferences.resource_share > 0 ? share_fraction(control.state(), project) : 0;
    return share > 0 ? -part / share : -1000 - part;
}

// Serves one reply.
class ProjectWriter {
public:
    ProjectWriter(const Backend& backend, xml::Writer& out)
        : control_(backend.control),
          data_directory_(backend.data_directory),
          now_(control_.now()),
          disk_(backend.services.last_disk_report()),
          resources_{Resource(resource::cpu)},
          out_(out) {
        for (const CardGroup& group : control_.view().card_groups) resources_.push_back(group.best.resource);
    }

    void write(const Project& project) const {
        out_.open("project");
        out_.text("master_url", project.url);
        write_truncated(out_, "project_name", project.name);
        write_truncated(out_, "symstore", project.symbol_store);
        write_account(project);
        write_contact(project);
        write_shares(project);
        out_.real("duration_correction_factor", 1);
        out_.flag("dont_use_dcf");
        out_.integer("send_time_stats_log", 0);
        out_.integer("send_job_log", 0);
        out_.integer("njobs_success", project.totals.succeeded);
        out_.integer("njobs_error", project.totals.failed);
        out_.real("elapsed_time", project.totals.elapsed.count());
        out_.flag("anonymous_platform", control_.settings().app_infos.contains(directory_name(project.url)));
        write_project_flags(out_, project, project.suspended);
        for (const Resource& resource : resources_) write_resource(project, resource);
        write_links(out_, project.links);
        out_.real("project_files_downloaded_time", unix_seconds(project_files_time(control_, project)));
        out_.text("project_dir", fmt::format("{}/projects/{}", data_directory_, directory_name(project.url)));
        out_.close();
    }

private:
    void write_account(const Project& project) const {
        const Account& account = project.account;
        const AccountManagerInfo& manager = control_.state().client.manager;
        // A dynamic manager's accounts at projects have made-up names.
        const bool as_manager = project.management.assigned && manager.dynamic && !manager.user_name.empty();
        write_truncated(out_, "user_name", as_manager ? manager.user_name : account.user_name);
        write_truncated(out_, "team_name", as_manager ? manager.team_name : account.team_name);
        write_truncated(out_, "host_venue", account.venue);
        if (!account.venue.empty()) write_truncated(out_, "venue", account.venue);
        write_ids_and_credit(out_, account);
        out_.integer("hostid", project.host_id);
    }

    void write_contact(const Project& project) const {
        const ProjectView view = control_.view(project);
        out_.integer("rpc_seqno", project.rpc_seqno);
        out_.integer("nrpc_failures", project.contact.failures);
        out_.integer("master_fetch_failures", project.schedulers.empty() ? project.contact.failures : 0);
        out_.real("min_rpc_time", future_time(now_, view.earliest_contact));
        out_.real("next_rpc_time", project.next_contact ? future_time(now_, *project.next_contact) : 0);
        out_.real("last_rpc_time", unix_seconds(project.last_contact));
        out_.integer("sched_rpc_pending", project.update_wanted ? 1 : 0);  // 1: requested by the user
        out_.flag("scheduler_rpc_in_progress", view.contacting);
        write_wait(out_, "download_backoff", now_, view.downloads_wait_until);
        write_wait(out_, "upload_backoff", now_, view.uploads_wait_until);
    }

    void write_shares(const Project& project) const {
        const auto of_project = [&](const std::map<ProjectId, double>& all) {
            return all.contains(project.id) ? all.at(project.id) : 0;
        };
        out_.real("rec", project.recent_work / stock::operations_per_recent_credit());
        out_.real("rec_time", unix_seconds(project.recent_work_time));
        out_.real("resource_share", project.preferences.resource_share);
        if (project.management.share) out_.real("ams_resource_share_new", *project.management.share);
        out_.real("sched_priority", priority_of(control_, project, now_.wall));
        out_.real("disk_usage", of_project(disk_.project_bytes));
        out_.real("disk_share", of_project(disk_.share_bytes));
        out_.real("desired_disk_usage", project.desired_disk_bytes);
    }

    void write_resource(const Project& project, const Resource& resource) const {
        const auto found = project.no_work.find(resource);
        const Backoff backoff = found == project.no_work.end() ? Backoff() : found->second;
        const auto figure = [&](std::string_view name, double value) {
            out_.open(name);
            write_truncated(out_, "name", resource);
            out_.real("value", value);
            out_.close();
        };
        figure("rsc_backoff_time", future_time(now_, backoff.until));
        figure("rsc_backoff_interval", backoff.failures > 0 ? no_work_backoff(backoff.failures, 0.5).count() : 0);

        const auto name_if_in = [&](std::string_view name, const std::vector<Resource>& list) {
            if (std::count(list.begin(), list.end(), resource) > 0) write_truncated(out_, name, resource);
        };
        const Management& management = project.management;
        name_if_in("no_rsc_ams", management.unwanted);
        name_if_in("no_rsc_apps", project.without_apps);
        name_if_in("no_rsc_pref", management.assigned ? management.own_unwanted : project.preferences.unwanted);
        const auto& devices = control_.state().devices;
        const auto is_allowed = [&](const auto& entry) {
            return entry.second.card.resource == resource && !is_excluded(control_.settings(), project, entry.second);
        };
        if (resource != resource::cpu && std::ranges::none_of(devices, is_allowed))
            write_truncated(out_, "no_rsc_config", resource);
    }

    const Control& control_;
    const std::string& data_directory_;
    Now now_;
    DiskReport disk_;
    std::vector<Resource> resources_;  // of this host
    xml::Writer& out_;
};

}  // namespace

void write_each_project(Call& call, WithWork work) {
    const ProjectWriter writer(call.backend, call.out);
    for (const auto& [id, project] : call.backend.control.state().projects) {
        writer.write(project);
        if (work == WithWork::yes) write_tasks_of(call, id);
    }
}

}  // namespace holdfast::guirpc
