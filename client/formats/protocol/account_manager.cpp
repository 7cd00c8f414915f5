#include "client/formats/protocol/account_manager.h"

#include "api/base/text.h"
#include "client/formats/boinc_state/records.h"
#include "client/formats/protocol/accounts.h"
#include "client/formats/protocol/crypto.h"
#include "client/formats/protocol/global_prefs.h"
#include "client/formats/protocol/host_blocks.h"
#include "client/formats/protocol/notice_feeds.h"
#include "client/formats/protocol/offered_work.h"
#include "client/formats/protocol/preference_blocks.h"
#include "client/formats/protocol/reply_limits.h"
#include "client/formats/protocol/statistics.h"
#include "client/formats/protocol/web_rpc_reply.h"

namespace holdfast {
namespace {

constexpr std::size_t most_accounts = 1000;  // each costs the check of a signature

const xml::Options& manager_options() {
    static const xml::Options options{.opaque = {"opaque", "message", "error_msg", "name", "user_name", "team_name",
                                                 "global_preferences", "rss_feeds", "user_keywords"}};
    return options;
}

void write_login(xml::Writer& out, const AccountManagerInfo& manager, std::string_view login_tag) {
    if (!manager.authenticator.empty()) return out.text("authenticator", manager.authenticator);
    out.text(login_tag, manager.login);
    out.text("password_hash", manager.password_hash);
}

void write_work_totals(xml::Writer& out, const Project& project) {
    out.integer("nrpc_failures", project.contact.failures);
    write_totals(out, project.totals);
    for (const auto& [resource, backoff] : project.no_work) out.text("sched_req_no_work", resource);
}

void write_attached(xml::Writer& out, const ManagerRequest::Attached& attached, bool dynamic) {
    const Project& project = attached.project;
    out.open("project");
    out.text("url", project.url);
    out.text("project_name", project.name);
    out.boolean("suspended_via_gui", project.suspended);
    out.integer("hostid", project.host_id);
    out.real("not_started_dur", attached.not_started.count());
    out.real("in_progress_dur", attached.in_progress.count());
    out.boolean("attached_via_acct_mgr", project.management.assigned);
    out.boolean("dont_request_more_work", project.no_new_work);
    out.boolean("detach_when_done", project.detach_when_done);
    out.boolean("ended", project.ended);
    out.real("resource_share", project.preferences.resource_share);
    out.real("disk_usage", attached.disk_bytes);
    out.real("disk_share", attached.disk_share_bytes);
    if (dynamic) write_work_totals(out, project);
    // It does not get the keys of accounts that the user attached.
    if (project.management.assigned) out.text("account_key", project.authenticator);
    out.close();
}

void write_task(xml::Writer& out, const ManagerRequest::ListedTask& listed) {
    const Task& task = listed.task;
    out.open("result");
    out.text("name", task.spec.name);
    out.text("wu_name", task.spec.workunit);
    out.text("platform", listed.version.platform);
    out.integer("version_num", listed.version.number);
    out.text("plan_class", listed.version.plan_class);
    out.text("project_url", listed.project_url);
    out.real("final_cpu_time", task.outcome ? task.saved.cpu.count() : 0);
    out.real("final_elapsed_time", task.outcome ? task.saved.elapsed.count() : 0);
    out.integer("exit_status", task.outcome ? task.outcome->exit_status : 0);
    out.integer("state", stock::state_number(task));
    out.real("report_deadline", unix_seconds(task.spec.deadline));
    out.real("received_time", unix_seconds(task.received));
    out.real("estimated_cpu_time_remaining", listed.remaining.count());
    out.flag("ready_to_report", task.stage == Stage::reporting);
    out.flag("suspended_via_gui", task.suspended);
    if (task.started && task.slot) {
        out.open("active_task");
        out.boolean("active_task_state", listed.running);
        out.integer("app_version_num", listed.version.number);
        out.integer("slot", *task.slot);
        out.integer("scheduler_state", listed.running ? 2 : 1);
        out.real("checkpoint_cpu_time", task.saved.cpu.count());
        out.real("fraction_done", listed.progress.fraction);
        out.real("current_cpu_time", listed.progress.cpu.count());
        out.real("elapsed_time", listed.progress.elapsed.count());
        out.close();
    }
    out.close();
}

Assignment read_assignment(xml::Element account, std::string_view key) {
    Assignment assignment{.url = account.text("url"),
                          .authenticator = account.text("authenticator"),
                          .detach = account.flag("detach"),
                          .update = account.flag("update"),
                          .abort_not_started = account.flag("abort_not_started"),
                          .no_new_work = account.flag("dont_request_more_work"),
                          .detach_when_done = account.flag("detach_when_done"),
                          .unwanted = ruled_out(account, ""),
                          .credit = bounded_amount(account.real("user_total_ec").value_or(0)),
                          .recent_credit = bounded_amount(account.real("user_avg_ec").value_or(0)),
                          .totals = stock::read_totals(account)};
    assignment.url_is_signed =
        check_signature(md5_hex(assignment.url), account.child("url_signature").inner(), key).has_value();
    if (account.child("suspend")) assignment.suspend = account.flag("suspend");
    if (const auto share = account.real("resource_share"); share && *share >= 0)
        assignment.share = bounded_amount(*share);
    return assignment;
}

}  // namespace

std::string write_manager_request(const ManagerRequest& request) {
    const AccountManagerInfo& manager = request.manager;
    xml::Writer out;
    out.raw(R"(<?xml version="1.0" encoding="UTF-8" ?>)");
    out.open("acct_mgr_request");
    write_login(out, manager, "name");
    out.text("host_cpid", request.host.cross_project_id);
    if (!manager.previous_host_id.empty()) out.text("previous_host_cpid", manager.previous_host_id);
    out.text("domain_name", request.host.domain_name);
    out.text("client_version", fmt::format("{}.{}.{}", boinc_major, boinc_minor, boinc_release));
    out.text("run_mode", request.mode == RunMode::always  ? "always"
                         : request.mode == RunMode::never ? "never"
                                                          : "auto");
    write_platforms(out, request.host.platforms);
    for (const ManagerRequest::Attached& attached : request.projects) write_attached(out, attached, manager.dynamic);
    out.open("working_global_preferences");
    write_global_preferences(out, request.preferences);
    out.close();
    if (request.web_preferences) write_web_preferences(out, *request.web_preferences, WithVenue::no);
    write_host_info(out, request.host, request.cards, CoprocsInside::yes);
    write_markup(out, "opaque", manager.opaque);
    write_time_stats(out, request.availability, request.now);
    write_net_stats(out, request.net_stats);
    if (manager.send_all_tasks || manager.send_active_tasks) out.open("results");
    for (const ManagerRequest::ListedTask& task : request.tasks) write_task(out, task);
    return out.take();
}

OrRefusal<ManagerReply> read_manager_reply(std::string_view bytes) {
    const auto document = read_answer(bytes, "acct_mgr_reply", manager_options());
    if (!document) return tl::unexpected(document.error());
    const xml::Element root = document->root();
    ManagerReply reply{.name = clipped_text(root.child("name")),
                       .authenticator = root.text("authenticator"),
                       .user_name = clipped_text(root.child("user_name")),
                       .signing_key = std::string(trim(root.child("signing_key").inner())),
                       .opaque = std::string(trim(root.child("opaque").inner())),
                       .keywords = std::string(trim(root.child("user_keywords").inner())),
                       .dynamic = root.flag("dynamic"),
                       .no_project_notices = root.flag("no_project_notices"),
                       .team_name = clipped_text(root.child("team_name")),
                       .send_all_tasks = root.flag("send_tasks_all"),
                       .send_active_tasks = root.flag("send_tasks_active")};
    if (reply.authenticator.size() > longest_name ||
        reply.signing_key.size() + reply.opaque.size() + reply.keywords.size() > largest_kept_block) {
        return refuse(refusal_code::unreadable, fmt::format("the answer's keys and private data are larger than {} KiB",
                                                            largest_kept_block >> 10));
    }
    if (!check_public_key(reply.signing_key)) reply.signing_key.clear();
    if (const auto seconds = root.real("repeat_sec"); seconds > 0) reply.repeat = bounded_wait(*seconds);
    for (const xml::Element message : root.children("message")) {
        if (reply.messages.size() < most_server_messages)
            reply.messages.push_back(clipped_text(message, longest_server_message));
    }
    if (const xml::Element block = root.child("global_preferences")) {
        auto preferences = read_web_preferences(block.outer());
        if (preferences) reply.web_preferences = std::move(*preferences);
        if (!preferences) reply.messages.push_back("Its preferences were left out: " + preferences.error().message);
    }
    if (root.child("host_venue")) reply.venue = root.text("host_venue");
    if (const xml::Element feeds = root.child("rss_feeds")) reply.feeds = read_feed_list(feeds);
    for (const xml::Element account : root.children("account")) {
        if (reply.assignments.size() == most_accounts) {
            return refuse(refusal_code::unreadable,
                          fmt::format("the answer names more than {} projects", most_accounts));
        }
        if (account.closed()) reply.assignments.push_back(read_assignment(account, reply.signing_key));
    }
    return reply;
}

ManagerFiles write_manager_files(const AccountManagerInfo& manager) {
    xml::Writer out;
    out.open("acct_mgr");
    out.text("name", manager.name);
    out.text("url", manager.url);
    if (!manager.signing_key.empty()) out.lines("signing_key", manager.signing_key);
    ManagerFiles files{.url = out.take()};
    out.open("acct_mgr_login");
    write_login(out, manager, "login");
    out.text("user_name", manager.user_name);
    if (!manager.team_name.empty()) out.text("team_name", manager.team_name);
    out.text("previous_host_cpid", manager.previous_host_id);
    out.boolean("dynamic", manager.dynamic);
    out.boolean("no_project_notices", manager.no_project_notices);
    write_markup(out, "opaque", manager.opaque);
    write_markup(out, "user_keywords", manager.keywords);
    files.login = out.take();
    return files;
}

Result<AccountManagerInfo> read_manager_files(const ManagerFiles& files) {
    const auto site = xml::Document::parse(decode_text(files.url), manager_options());
    const auto account = xml::Document::parse(decode_text(files.login), manager_options());
    if (!site) return fail("acct_mgr_url.xml: {}", site.error().message);
    if (!account) return fail("acct_mgr_login.xml: {}", account.error().message);
    const auto url = canonical_url(site->root().text("url"));
    if (!url) return fail("acct_mgr_url.xml: {}", url.error().message);
    const xml::Element login = account->root();
    AccountManagerInfo manager{.url = *url,
                               .name = site->root().text("name"),
                               .login = login.text("login"),
                               .password_hash = login.text("password_hash"),
                               .authenticator = login.text("authenticator"),
                               .user_name = login.text("user_name"),
                               .signing_key = std::string(trim(site->root().child("signing_key").inner())),
                               .opaque = std::string(trim(login.child("opaque").inner())),
                               .keywords = std::string(trim(login.child("user_keywords").inner())),
                               .previous_host_id = login.text("previous_host_cpid"),
                               .dynamic = login.flag("dynamic"),
                               .no_project_notices = login.flag("no_project_notices")};
    manager.team_name = login.text("team_name");
    if (!files.login.empty() && !has_login(manager)) {
        return fail("acct_mgr_login.xml holds neither <authenticator> nor <login> and <password_hash>");
    }
    return manager;
}

}  // namespace holdfast
