#include "client/adapters/store/account_columns.h"

namespace holdfast {
namespace {

// A record that shares one cell, as a list of one.
template <class Record, class Describe>
void packed(Cells& row, const char* name, Record& record, Describe describe) {
    std::vector<Record> one;
    if (!row.loading) one.push_back(record);
    row.list(name, one, describe);
    if (row.loading && !one.empty()) record = std::move(one.front());
}

void describe_feed(Cells& cells, Feed& feed) {
    cells("url", feed.url);
    cells("interval", feed.interval);
}

void describe_manager(Cells& cells, AccountManagerInfo& manager) {
    cells("url", manager.url);
    cells("name", manager.name);
    cells("login", manager.login);
    cells("password_hash", manager.password_hash);
    cells("authenticator", manager.authenticator);
    cells("user_name", manager.user_name);
    cells("signing_key", manager.signing_key);
    cells("opaque", manager.opaque);
    cells("keywords", manager.keywords);
    cells("previous_host_id", manager.previous_host_id);
    cells("dynamic", manager.dynamic);
    cells.list("feeds", manager.feeds, describe_feed);
    cells("next_contact", manager.next_contact);
    cells("failures", manager.failures);
    cells("error", manager.error);
}

void describe_proxy(Cells& cells, Proxy& proxy) {
    cells("use_http_proxy", proxy.use_http_proxy);
    cells("use_http_auth", proxy.use_http_auth);
    cells("http_server_name", proxy.http_server_name);
    cells("http_server_port", proxy.http_server_port);
    cells("http_user_name", proxy.http_user_name);
    cells("http_user_passwd", proxy.http_user_passwd);
    cells("use_socks_proxy", proxy.use_socks_proxy);
    cells("socks_server_name", proxy.socks_server_name);
    cells("socks_server_port", proxy.socks_server_port);
    cells("socks5_user_name", proxy.socks5_user_name);
    cells("socks5_user_passwd", proxy.socks5_user_passwd);
    cells("socks5_remote_dns", proxy.socks5_remote_dns);
    cells("no_proxy", proxy.no_proxy);
}

}  // namespace

void describe_account_columns(Cells& row, ClientRecord& client) {
    packed(row, "manager", client.manager, describe_manager);
    row("no_project_notices", client.manager.no_project_notices);
    row("manager_credit", client.manager.credit);
    row("manager_recent_credit", client.manager.recent_credit);
    row("manager_team_name", client.manager.team_name);
    row("manager_wants_all_tasks", client.manager.send_all_tasks);
    row("manager_wants_active_tasks", client.manager.send_active_tasks);
    packed(row, "net_stats", client.net_stats, [](Cells& cells, NetStats& stats) {
        for (TransferRate* rate : {&stats.up, &stats.down}) {
            cells("speed", rate->speed);
            cells("average", rate->average);
            cells("averaged", rate->averaged);
        }
    });
    packed(row, "proxy", client.proxy, describe_proxy);
    row("language", client.language);
    packed(row, "labels", client.labels, [](Cells& cells, HostLabels& labels) {
        cells("product_name", labels.product_name);
        cells("os_name", labels.os_name);
        cells("os_version", labels.os_version);
        cells("domain_name", labels.domain_name);
    });
    row.list("traffic", client.traffic, [](Cells& cells, Traffic& traffic) {
        cells("day", traffic.day);
        cells("up", traffic.up);
        cells("down", traffic.down);
    });
}

void describe_account_columns(Cells& row, Project& project) {
    row("detach_when_done", project.detach_when_done);
    row("moved_to", project.moved_to);
    row("former_urls", project.former_urls);
    row("symbol_store", project.symbol_store);
    row("desired_disk_bytes", project.desired_disk_bytes);
    row("send_full_workload", project.send_full_workload);
    row("trickle_urls", project.trickle_urls);
    row.list("links", project.links, [](Cells& cells, Link& link) {
        cells("name", link.name);
        cells("description", link.description);
        cells("url", link.url);
    });
    row.list("feeds", project.feeds, describe_feed);
    packed(row, "management", project.management, [](Cells& cells, Management& management) {
        cells("assigned", management.assigned);
        cells("share", management.share);
        cells("unwanted", management.unwanted);
        cells("own_share", management.own_share);
        cells("own_unwanted", management.own_unwanted);
    });
    row.list("credit_history", project.credit_history, [](Cells& cells, CreditDay& credit) {
        cells("day", credit.day);
        cells("user", credit.user);
        cells("user_recent", credit.user_recent);
        cells("host", credit.host);
        cells("host_recent", credit.host_recent);
    });
    packed(row, "totals", project.totals, [](Cells& cells, Totals& totals) {
        cells("succeeded", totals.succeeded);
        cells("failed", totals.failed);
        cells("elapsed", totals.elapsed);
        cells("cpu_time", totals.cpu_time);
        cells("card_time", totals.card_time);
        cells("cpu_operations", totals.cpu_operations);
        cells("card_operations", totals.card_operations);
    });
    row.list("trickles", project.trickles, [](Cells& cells, Trickle& trickle) {
        cells("task", trickle.task);
        cells("time", trickle.time);
        cells("body", trickle.body);
    });
}

}  // namespace holdfast
