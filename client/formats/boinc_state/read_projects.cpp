// Reads the stock client's state: whether it is whole, the host, the projects and their accounts.
#include <algorithm>
#include <limits>
#include <set>
#include <tuple>

#include "api/base/text.h"
#include "client/core/model/managed_prefs.h"
#include "client/formats/boinc_state/placeholder_state.h"
#include "client/formats/boinc_state/records.h"
#include "client/formats/protocol/offered_work.h"
#include "client/formats/protocol/preference_blocks.h"
#include "client/formats/protocol/project_blocks.h"
#include "client/formats/protocol/statistics.h"

namespace holdfast {
namespace {

using namespace stock;

Result<xml::Document> parse_state_file(std::string_view bytes) {
    if (!is_whole_stock_state(bytes)) {
        return contains(bytes.substr(0, 256), "<client_state>")
                   ? fail("client_state.xml is cut off after {} bytes", bytes.size())
                   : fail("client_state.xml is damaged: it does not begin with <client_state>");
    }
    if (contains(bytes, std::string_view("\0", 1))) return fail("client_state.xml is damaged: it holds a NUL byte");
    // The stock client writes these as they came, without escaping.
    auto document =
        xml::Document::parse(bytes, {.opaque = {"stderr_out", "error_msg", "command_line", "cmdline", "project_name",
                                                "user_name", "team_name", "user_friendly_name", "host_info"}});
    if (!document)
        return fail("client_state.xml is damaged at line {}: {}", document.error().line, document.error().message);
    for (const xml::Repair& repair : document->repairs()) {
        if (!repair.harmless() && repair.kind != xml::Repair::Kind::bare_bracket)
            return fail("client_state.xml is damaged at line {}: {}", repair.line, printable(repair.message));
    }
    if (document->root().name() != "client_state" || !document->root().closed())
        return fail("client_state.xml is damaged: <client_state> does not enclose it");
    return std::move(*document);
}

void keep_client_remainder(Remainder& remainder, xml::Element root) {
    keep_only(remainder, remainder_key("client_state"), root,
              {"platform_name", "core_client_major_version", "core_client_minor_version", "core_client_release",
               "new_version_check_time", "all_projects_list_check_time", "client_version_check_url", "user_cpids"});
}

void keep_project_remainder(Remainder& remainder, const std::string& url, xml::Element project) {
    keep_only(remainder, remainder_key("project", url), project,
              {"duration_correction_factor", "dont_use_dcf", "use_symlinks"});
}

void read_client(xml::Element root, StockState& into) {
    ClientRecord& client = into.state.client;
    // Drivers and firmware wrote much of it, and little is needed, so what is wrong with it does not matter.
    const auto description = xml::Document::parse(root.child("host_info").outer());
    const xml::Element host = description ? description->root() : xml::Element();
    client.cross_project_id = host.text("host_cpid");
    client.computing.lasting = mode_numbered(root.child("user_run_request"));
    client.gpus.lasting = mode_numbered(root.child("user_gpu_request"));
    client.network.lasting = mode_numbered(root.child("user_network_request"));
    client.language = root.text("language");
    client.proxy = read_proxy_info(root.child("proxy_info"));
    client.availability = read_time_stats(root.child("time_stats"));
    client.net_stats = read_net_stats(root.child("net_stats"));
    into.extras.venue = root.text("host_venue");

    Remainder& remainder = into.extras.remainder;
    keep_only(remainder, remainder_key("host_info"), host, {"p_fpops", "p_iops", "p_membw", "p_calculated"});
    keep_client_remainder(remainder, root);
}

Account read_account_and_credit(xml::Element element) {
    return {.user_id = element.integer("userid").value_or(0),
            .team_id = element.integer("teamid").value_or(0),
            .user_name = element.text("user_name"),
            .team_name = element.text("team_name"),
            .email_hash = element.text("email_hash"),
            .cross_project_id = element.text("cross_project_id"),
            .user_credit = amount(element, "user_total_credit"),
            .user_recent_credit = amount(element, "user_expavg_credit"),
            .host_credit = amount(element, "host_total_credit"),
            .host_recent_credit = amount(element, "host_expavg_credit"),
            .user_created = date(element, "user_create_time"),
            .host_created = date(element, "host_create_time"),
            .venue = element.text("host_venue")};
}

void read_cpids_and_requests(xml::Element element, Project& project) {
    project.account.external_cpid = element.text("external_cpid");
    project.account.cpid_time = date(element, "cpid_time");
    project.symbol_store = element.text("symstore");
    project.desired_disk_bytes = amount(element, "desired_disk_usage");
    project.send_full_workload = element.flag("send_full_workload");
}

void read_work_totals(xml::Element element, Project& project) {
    project.totals = read_totals(element);
    project.recent_work = amount(element, "rec") * operations_per_recent_credit();
    project.recent_work_time = date(element, "rec_time");
}

// Back-offs are not read, since the stock client drops them at each start too.
Result<Project> read_stored_project(xml::Element element, Now now) {
    const auto url = canonical_url(element.text("master_url"));
    if (!url) return damaged(element, url.error().message);
    const auto host_id = exact(element, "hostid", 0, std::numeric_limits<int>::max());
    const auto next_request = exact(element, "rpc_seqno", 0, std::numeric_limits<int>::max());
    if (!host_id || !next_request) return fail(host_id ? next_request : host_id);
    Project project{.url = *url,
                    .name = element.text("project_name"),
                    .host_id = *host_id,
                    .rpc_seqno = std::max(*next_request - 1, 0),
                    .code_sign_key = std::string(trim(element.child("code_sign_key").inner())),
                    .account = read_account_and_credit(element),
                    .without_apps = ruled_out(element, "_apps"),
                    .ended = element.flag("ended"),
                    .non_cpu_intensive = element.flag("non_cpu_intensive"),
                    .strict_memory_bound = element.flag("strict_memory_bound"),
                    .suspended = element.flag("suspended_via_gui"),
                    .no_new_work = element.flag("dont_request_more_work"),
                    .detach_when_done = element.flag("detach_when_done"),
                    .update_wanted = element.flag("sched_rpc_pending"),
                    .last_contact = date(element, "last_rpc_time")};
    for (const xml::Element entry : element.children("scheduler_url")) project.schedulers.push_back(entry.text());
    for (const xml::Element entry : element.children("trickle_up_url")) project.trickle_urls.push_back(entry.text());
    std::erase(project.schedulers, "");
    project.master_wanted = project.schedulers.empty() || element.flag("master_url_fetch_pending");
    if (const WallTime next = date(element, "next_rpc_time"); next != WallTime())
        project.next_contact = now.to_mono(std::max(next, now.wall));
    if (const auto share = element.real("resource_share"); share && *share >= 0)
        project.preferences.resource_share = *share;
    if (element.flag("attached_via_acct_mgr")) {
        project.management = {.assigned = true, .unwanted = ruled_out(element, "_ams")};
        if (const auto share = element.real("ams_resource_share_new"); share && *share >= 0)
            project.management.share = share;
    }
    read_cpids_and_requests(element, project);
    read_work_totals(element, project);
    return project;
}

Project* project_at(State& state, std::string_view url) {
    for (auto& [id, project] : state.projects) {
        if (directory_name(project.url) == directory_name(url)) return &project;
    }
    return nullptr;
}

Status read_projects(xml::Element root, StockState& into, Now now) {
    bool follows_project = false;
    for (const xml::Element element : root.children()) {
        const std::string_view name = element.name();
        follows_project |= name == "project";
        if (!follows_project && (name == "result" || name == "workunit"))
            return damaged(element, fmt::format("<{}> follows no project", name));
        if (name != "project") continue;
        if (element.text("master_url") == placeholder_url) continue;
        auto project = read_stored_project(element, now);
        if (!project) return fail(project);
        if (project_at(into.state, project->url)) return damaged(element, project->url + " is there twice");
        keep_project_remainder(into.extras.remainder, project->url, element);
        if (Status read = read_work(element, add_numbered(into.state.projects, std::move(*project)).id, into, now);
            !read)
            return read;
    }
    return {};
}

// Like the stock client, this passes over an entry for a task that has ended, or for a slot that is taken.
Status read_active_tasks(xml::Element set, State& state) {
    std::map<std::pair<ProjectId, std::string_view>, Task*> waiting;
    for (auto& [id, task] : state.tasks) {
        if (!task.outcome) waiting[{task.project, task.spec.name}] = &task;
    }
    std::set<int> taken;
    for (const xml::Element active : set.children("active_task")) {
        const auto slot = exact(active, "slot", 0, 1'000'000);
        if (!slot) return fail(slot);
        const Project* project = project_at(state, active.text("project_master_url"));
        const std::string name = active.text("result_name");
        const auto found = project ? waiting.find({project->id, name}) : waiting.end();
        if (found == waiting.end() || !active.child("slot") || !taken.insert(*slot).second) continue;
        Task& task = *found->second;
        task.slot = *slot;
        task.started = true;
        task.saved = {Seconds(amount(active, "checkpoint_cpu_time")),
                      Seconds(amount(active, "checkpoint_elapsed_time")),
                      std::min(amount(active, "checkpoint_fraction_done"), 1.0)};
    }
    return {};
}

// An account that the state does not know is a project that the host has not contacted yet.
Status read_account_file(std::string_view bytes, State& state) {
    const auto document =
        xml::Document::parse(decode_text(bytes), {.opaque = {"project_preferences", "gui_urls", "project_name"}});
    if (!document) return fail("{}", document.error().message);
    const xml::Element root = document->top().child("account");
    if (!root.closed()) return fail("it has no complete <account>");
    const auto url = canonical_url(root.text("master_url"));
    if (!url) return fail(url);
    if (root.text("authenticator").empty()) return fail("it has no <authenticator>");

    Project* project = project_at(state, *url);
    if (!project) {
        project =
            &add_numbered(state.projects, {.url = *url, .name = root.text("project_name"), .update_wanted = true});
    }
    if (!project->authenticator.empty()) return {};  // a copy under another name
    project->authenticator = root.text("authenticator");
    project->links = read_links(root.child("gui_urls"));
    const xml::Element block = root.child("project_preferences");
    auto preferences = read_project_preferences(block, project->account.venue);
    if (!preferences) return fail(preferences);
    if (!contains(block.inner(), "<resource_share>") && !project->management.share)
        preferences->resource_share = project->preferences.resource_share;
    set_own_preferences(*project, std::move(*preferences));
    return {};
}

}  // namespace

bool is_whole_stock_state(std::string_view bytes) {
    return contains(bytes.substr(0, bytes.find('\n')), "<client_state>") && trim(bytes).ends_with("</client_state>");
}

bool adopt_remainder(Remainder& remainder, State& state) {
    const Remainder before = remainder;
    const auto adopt = [&](const std::string& key, std::string_view mark, const auto& read) {
        const auto kept = remainder.find(key);
        if (kept == remainder.end() || !contains(kept->second, mark)) return;
        const std::string markup = "<record>" + remainder.extract(kept).mapped() + "</record>";
        if (const auto document = xml::Document::parse(markup)) read(document->root());
    };
    adopt(remainder_key("time_stats"), "", [&](xml::Element times) {
        const Availability held = std::exchange(state.client.availability, read_time_stats(times));
        Availability& now = state.client.availability;
        std::tie(now.on, now.active, now.gpu_active, now.measured) =
            std::tie(held.on, held.active, held.gpu_active, held.measured);
    });
    adopt(remainder_key("client_state"), "<net_stats>", [&](xml::Element root) {
        state.client.net_stats = read_net_stats(root.child("net_stats"));
        keep_client_remainder(remainder, root);
    });
    for (auto& entry : state.projects) {
        adopt(remainder_key("project", entry.second.url), "<cpid_time>", [&](xml::Element element) {
            read_cpids_and_requests(element, entry.second);
            keep_project_remainder(remainder, entry.second.url, element);
        });
    }
    for (auto& entry : state.versions) {
        VersionSpec& spec = entry.second.spec;
        adopt(remainder_key(state.projects.at(entry.second.project).url, spec.key), "",
              [&](xml::Element version) { spec.needs_network = version.flag("needs_network"); });
    }
    return remainder != before;
}

std::string account_file_name(std::string_view project_url) {
    return fmt::format("account_{}.xml", directory_name(project_url));
}

Result<StockState> read_stock_state(const StockFiles& files, Now now) {
    StockState stock;
    if (!files.state.empty()) {
        const auto document = parse_state_file(files.state);
        if (!document) return fail(document);
        const xml::Element root = document->root();
        read_client(root, stock);
        Status read = read_projects(root, stock, now);
        if (read) read = read_active_tasks(root.child("active_task_set"), stock.state);
        if (!read) return fail(read);
    }
    for (const auto& [name, bytes] : files.accounts) {
        if (const Status read = read_account_file(bytes, stock.state); !read)
            return fail("{} is damaged: {}", printable(name), read.error().message);
    }
    return stock;
}

}  // namespace holdfast
