#include "client/formats/protocol/preference_blocks.h"

#include <algorithm>

#include "client/formats/settings/writer.h"

namespace holdfast {
namespace {

int port_in(xml::Element info, std::string_view name) {
    return static_cast<int>(std::clamp<std::int64_t>(info.integer(name).value_or(80), -1, 65536));
}

void write_hours(xml::Writer& out, const std::string& prefix, const Hours& hours) {
    out.real(prefix + "start_hour", hours.start);
    out.real(prefix + "end_hour", hours.end);
}

}  // namespace

void write_global_preferences(xml::Writer& out, const Preferences& preferences) {
    out.open("global_preferences");
    out.text("source_project", preferences.source_project);
    out.real("mod_time", preferences.mod_time);
    Preferences complete = preferences;
    complete.niu_suspend_cpu_usage = preferences.niu_suspend_cpu_usage.value_or(preferences.suspend_cpu_usage);
    complete.niu_max_ncpus_pct = preferences.niu_max_ncpus_pct.value_or(preferences.max_ncpus_pct);
    complete.niu_cpu_usage_limit = preferences.niu_cpu_usage_limit.value_or(preferences.cpu_usage_limit);
    write_preference_values(out, std::move(complete));
    out.boolean("override_file_present", preferences.override_file_present);
    // For phones and modems, and of no effect here.
    out.real("battery_charge_min_pct", 90);
    out.real("battery_max_temperature", 40);
    for (const char* name :
         {"confirm_before_connecting", "hangup_if_dialed", "dont_verify_images", "network_wifi_only"})
        out.boolean(name, false);
    for (const DayPreferences& day : preferences.days) {
        out.open("day_prefs");
        out.integer("day_of_week", day.day);
        if (day.computing) write_hours(out, "", *day.computing);
        if (day.network) write_hours(out, "net_", *day.network);
        out.close();
    }
    out.close();
}

Proxy read_proxy_info(xml::Element info) {
    return {.use_http_proxy = info.flag("use_http_proxy"),
            .use_http_auth = info.flag("use_http_auth"),
            .http_server_name = info.text("http_server_name"),
            .http_server_port = port_in(info, "http_server_port"),
            .http_user_name = info.text("http_user_name"),
            .http_user_passwd = info.text("http_user_passwd"),
            .use_socks_proxy = info.flag("use_socks_proxy"),
            .socks_server_name = info.text("socks_server_name"),
            .socks_server_port = port_in(info, "socks_server_port"),
            .socks5_user_name = info.text("socks5_user_name"),
            .socks5_user_passwd = info.text("socks5_user_passwd"),
            .socks5_remote_dns = info.flag("socks5_remote_dns"),
            .no_proxy = info.text("no_proxy")};
}

void write_proxy_info(xml::Writer& out, const Proxy& proxy) {
    out.open("proxy_info");
    out.flag("use_http_proxy", proxy.use_http_proxy);
    out.flag("use_socks_proxy", proxy.use_socks_proxy);
    out.flag("use_http_auth", proxy.use_http_auth);
    out.text("socks_server_name", proxy.socks_server_name);
    out.integer("socks_server_port", proxy.socks_server_port);
    out.text("http_server_name", proxy.http_server_name);
    out.integer("http_server_port", proxy.http_server_port);
    out.text("socks5_user_name", proxy.socks5_user_name);
    out.text("socks5_user_passwd", proxy.socks5_user_passwd);
    out.boolean("socks5_remote_dns", proxy.socks5_remote_dns);
    out.text("http_user_name", proxy.http_user_name);
    out.text("http_user_passwd", proxy.http_user_passwd);
    out.text("no_proxy", proxy.no_proxy);
    out.boolean("no_autodetect", false);  // for Windows
    out.close();
}

}  // namespace holdfast
