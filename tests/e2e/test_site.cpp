#include "tests/e2e/test_site.h"

#include "api/base/text.h"
#include "client/formats/protocol/accounts.h"
#include "client/formats/protocol/crypto.h"

namespace holdfast::test {
namespace {

std::string scheduler_extras(const std::string& url) {
    return fmt::format(R"(<userid>1</userid>
<user_name>Zo&#195;&#171; &amp; Co</user_name>
<user_total_credit>1234</user_total_credit>
<host_total_credit>567</host_total_credit>
<host_venue>home</host_venue>
<message priority="notice">Upgrade your <driver> & enjoy</message>
<global_preferences>
<mod_time>1000</mod_time>
<disk_max_used_gb>100</disk_max_used_gb>
<venue name="home">
<disk_max_used_gb>20</disk_max_used_gb>
</venue>
</global_preferences>
<gui_urls>
<gui_url>
<name>Your tasks</name>
<description>The last week</description>
<url>{0}results.php?userid=1&all=1</url>
</gui_url>
</gui_urls>
<rss_feeds>
<rss_feed>
<url>{0}notices.php?userid=1&auth=2</url>
</rss_feed>
</rss_feeds>
)",
                       url);
}

std::string account_answer(const std::string& path) {
    if (path.starts_with("/create_") || contains(path, password_hash(site_password, site_login))) {
        return "<account_out>\n<authenticator>account-key</authenticator>\n</account_out>\n";
    }
    return "<error>\n<error_num>-206</error_num>\n<error_msg>Invalid password</error_msg>\n</error>\n";
}

}  // namespace

TestProject::Editor web_site(const std::string& url) {
    const KeyPair key = generate_key_pair().value();
    const std::map<std::string, std::string> pages{
        {"/get_project_config.php",
         fmt::format(
             "<project_config>\n<name>Test</name>\n<master_url>{}</master_url>\n"
             "<min_passwd_length>6</min_passwd_length>\n"
             "<terms_of_use>\nBe kind &amp; patient.\nWe keep your results.\n</terms_of_use>\n</project_config>\n",
             url)},
        {"/manager/get_project_config.php",
         "<project_config>\n<name>Steward</name>\n<account_manager/>\n</project_config>\n"},
        {"/manager/rpc.php",
         fmt::format(
             "<acct_mgr_reply>\n<name>Steward</name>\n<signing_key>\n{}\n</signing_key>\n<account>\n<url>{}</url>\n"
             "<url_signature>\n{}\n</url_signature>\n<authenticator>account-key</authenticator>\n"
             "<resource_share>42</resource_share>\n</account>\n</acct_mgr_reply>\n",
             key.public_key, url, sign(md5_hex(url), key.private_key).value())},
        {"/notices.php",
         "<rss><channel><item><title>New work</title><guid>1</guid>"
         "<description><![CDATA[A <b>new</b> batch is out.]]></description></item></channel></rss>"},
        {"/list.php",
         fmt::format(
             "<projects><project><name>Listed test</name><url>{}</url><general_area>Testing</general_area>"
             "<description>Counts to ten.</description><platforms><name>x86_64-pc-linux-gnu[cuda]</name></platforms>"
             "</project></projects>",
             url)}};
    return [=](const std::string& path, std::string& reply) {
        if (const auto page = pages.find(path.substr(0, path.find('?'))); page != pages.end()) reply = page->second;
        if (contains(path, "_account.php?")) reply = account_answer(path);
        if (path == "/cgi") reply.insert(reply.rfind("</scheduler_reply>"), scheduler_extras(url));
    };
}

}  // namespace holdfast::test
