#include "client/formats/protocol/project_blocks.h"

#include "client/formats/protocol/offered_work.h"
#include "client/formats/protocol/reply_limits.h"
#include "client/formats/protocol/web_rpc_reply.h"

namespace holdfast {

Result<ProjectPreferences> read_project_preferences(xml::Element block, std::string_view venue) {
    if (block.outer().size() > largest_kept_block) return fail("they are larger than {} KiB", largest_kept_block >> 10);
    const auto document = xml::Document::parse(block.outer(), {.opaque = {"project_specific"}});
    if (!document) return fail("{}", document.error().message);
    ProjectPreferences preferences;
    const auto apply = [&](xml::Element level) {
        if (const auto share = level.real("resource_share"); share && *share >= 0) {
            preferences.resource_share = bounded_amount(*share);
        }
        if (const xml::Element specific = level.child("project_specific")) preferences.specific = specific.inner();
        preferences.unwanted = ruled_out(level, "");
    };
    apply(document->root());
    for (const xml::Element level : document->root().children("venue")) {
        if (!venue.empty() && level.attribute("name") == venue) apply(level);
    }
    return preferences;
}

std::vector<Link> read_links(xml::Element block) {
    constexpr std::size_t most_links = 32;
    std::vector<Link> links;
    const auto document = xml::Document::parse(block.outer(), {.opaque = {"name", "description"}});
    if (!document) return links;
    for (const xml::Element entry : document->root().children("gui_url")) {
        Link link{clipped_text(entry.child("name")), clipped_text(entry.child("description")),
                  web_address(entry.text("url"))};
        if (!link.url.empty() && links.size() < most_links) links.push_back(std::move(link));
    }
    return links;
}

void write_ids_and_credit(xml::Writer& out, const Account& account) {
    out.text("email_hash", account.email_hash);
    out.text("cross_project_id", account.cross_project_id);
    out.text("external_cpid", account.external_cpid);
    out.real("cpid_time", unix_seconds(account.cpid_time == WallTime() ? account.user_created : account.cpid_time));
    out.integer("userid", account.user_id);
    out.integer("teamid", account.team_id);
    out.real("user_total_credit", account.user_credit);
    out.real("user_expavg_credit", account.user_recent_credit);
    out.real("user_create_time", unix_seconds(account.user_created));
    out.real("host_total_credit", account.host_credit);
    out.real("host_expavg_credit", account.host_recent_credit);
    out.real("host_create_time", unix_seconds(account.host_created));
}

void write_account(xml::Writer& out, const Account& account) {
    out.text("user_name", account.user_name);
    out.text("team_name", account.team_name);
    out.text("host_venue", account.venue);
    write_ids_and_credit(out, account);
}

void write_project_flags(xml::Writer& out, const Project& project, bool suspended) {
    out.flag("master_url_fetch_pending", project.master_wanted);
    out.flag("trickle_up_pending", !project.trickles.empty());
    out.flag("non_cpu_intensive", project.non_cpu_intensive);
    out.flag("strict_memory_bound", project.strict_memory_bound);
    out.flag("send_full_workload", project.send_full_workload);
    out.flag("suspended_via_gui", suspended);
    out.flag("dont_request_more_work", project.no_new_work);
    out.flag("detach_when_done", project.detach_when_done);
    out.flag("ended", project.ended);
    out.flag("attached_via_acct_mgr", project.management.assigned);
}

}  // namespace holdfast
