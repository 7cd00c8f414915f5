// All that servers send: scheduler replies, accounts, account managers, feeds, master pages and upload handlers.
#include "api/base/text.h"
#include "client/formats/protocol/account_manager.h"
#include "client/formats/protocol/accounts.h"
#include "client/formats/protocol/global_prefs.h"
#include "client/formats/protocol/master_page.h"
#include "client/formats/protocol/notice_feeds.h"
#include "client/formats/protocol/scheduler.h"
#include "client/formats/protocol/upload_handler.h"
#include "client/formats/protocol/web_rpc_reply.h"
#include "tests/fuzz/target.h"
#include "xml/reader.h"

namespace holdfast::fuzz {
namespace {

void require_wait(std::optional<Seconds> wait) {
    require(!wait || (wait->count() >= 0 && wait->count() < 1e11), "a wait can be added to a date");
}

void require_address(const std::string& url) {
    require(url.empty() || web_address(url) == url, "an address is http or https, and plain", url);
}

// What a reply leaves with the client goes out again in the next request, which it must not be able to break.
void check_next_request(SchedulerRequest request, const SchedulerReply& reply) {
    request.project.account = reply.account.value_or(Account());
    request.project.code_sign_key = reply.code_sign_key;

    request.versions = reply.versions;
    for (const FileSpec& file : reply.files) request.sticky_files.push_back({.spec = file});
    for (const OfferedTask& task : reply.tasks) {
        request.reported.push_back({.name = task.spec.name, .version = task.version, .uploaded = reply.files});
    }
    require_well_formed(write_scheduler_request(request));
    if (!reply.web_preferences) return;

    // These go out as they came, with any harmless slips.
    xml::Writer out;
    write_web_preferences(out, *reply.web_preferences, WithVenue::yes);
    const auto again = read_web_preferences(out.take());
    require(again && again->body == reply.web_preferences->body, "preferences can be kept and read again",
            reply.web_preferences->body);
}

void try_scheduler_reply(std::string_view bytes) {
    const SchedulerRequest request{.host = {.platforms = {"x86_64-pc-linux-gnu"}}};
    const auto reply = read_scheduler_reply(bytes, request);
    if (!reply) return require_one_line(reply.error().message);
    for (const std::string& problem : reply->problems) require_one_line(problem);
    require_wait(reply->request_delay);
    require_wait(reply->next_contact_delay);
    for (const FileSpec& file : reply->files) require_wait(file.sticky_lifetime);
    for (const OfferedTask& task : reply->tasks) require_date(task.spec.deadline);
    for (const Trickle& trickle : reply->trickles) require_date(trickle.time);
    for (const Link& link : reply->links.value_or(std::vector<Link>())) require_address(link.url);
    if (reply->account) require_date(reply->account->user_created);
    if (reply->account) require_date(reply->account->host_created);
    check_next_request(request, *reply);
}

void try_manager_reply(std::string_view bytes) {
    const auto reply = read_manager_reply(bytes);
    if (!reply) return require(!reply.error().message.empty(), "a refusal has words");
    require_wait(reply->repeat);
    const AccountManagerInfo manager{.url = "http://manager.test/",
                                     .name = reply->name,
                                     .login = "zoe",
                                     .password_hash = "hash",
                                     .user_name = reply->user_name,
                                     .signing_key = reply->signing_key,
                                     .opaque = reply->opaque,
                                     .keywords = reply->keywords};
    const auto again = read_manager_files(write_manager_files(manager));
    require(again && again->url == manager.url && again->login == manager.login && again->authenticator.empty() &&
                again->signing_key.empty() == manager.signing_key.empty(),
            "a manager's text cannot change our record of it");
}

void try_site_replies(std::string_view bytes) {
    if (const auto config = read_project_config(bytes)) require_address(config->master_url);
    if (const auto key = read_account_key(bytes)) require(!key->empty(), "a key is not empty");
    if (const auto name = read_newer_version(bytes, "x86_64-pc-linux-gnu"); name && !name->empty()) {
        require(split(*name, '.').size() == 3, "a version has three parts", *name);
    }
    for (const ListedProject& project : read_project_list(bytes).value_or(std::vector<ListedProject>())) {
        require_address(project.url);
    }
    for (const std::string& url : read_master_page(bytes).value_or(std::vector<std::string>())) {
        require(!url.empty(), "a scheduler has an address");
    }
}

void try_feed(std::string_view bytes) {
    for (const Notice& notice : read_feed(bytes).value_or(std::vector<Notice>())) {
        require(valid_utf8(notice.text) == notice.text, "a notice is UTF-8", notice.text);
        require_address(notice.link);
        require_date(notice.published);
    }
}

}  // namespace

// A reader that would parse everything before it finds that the root is not its own only costs time.
void try_input(std::string_view bytes) {
    try_scheduler_reply(bytes);
    try_manager_reply(bytes);
    try_site_replies(bytes);
    if (contains(bytes, "<rss")) try_feed(bytes);
    if (contains(bytes, "<data_server_reply")) {
        const UploadReply reply = read_upload_reply(bytes);
        if (reply.verdict != UploadReply::Verdict::accepted) require_one_line(reply.message);
    }
}

}  // namespace holdfast::fuzz
