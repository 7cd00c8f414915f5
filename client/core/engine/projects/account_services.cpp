#include "client/core/engine/projects/account_services.h"

#include <algorithm>

#include "api/base/text.h"
#include "client/core/engine/commands.h"
#include "client/core/engine/projects/global_prefs.h"
#include "client/core/ports/boinc_files.h"
#include "client/core/ports/web_rpc.h"

namespace holdfast {

using namespace std::chrono_literals;

Desk::Desk(Parts& parts, std::function<void()> reconfigure)
    : parts_(parts), context_(parts.context), reconfigure_(std::move(reconfigure)) {}

void Desk::resume() {
    load_web_preferences(context_);
    steward_.resume();
    const auto init = context_.ports.archive.project_init();
    Status status = init ? Status() : fail(init);
    if (init && *init && !(*init)->account_key.empty() && context_.state().projects.empty()) {
        status = attach_project(parts_, (*init)->url, (*init)->account_key, (*init)->name);
    }
    if (!status) context_.say("The first project was not attached: " + status.error().message, Severity::notice);
}

void Desk::pass_on_route() {
    const Options& options = context_.settings.options;
    context_.ports.sites.set_route({proxy(), options.force_auth, options.http_1_0, context_.state().client.language});
}

void Desk::step(Agenda& agenda) {
    for (const auto& answer : std::exchange(answers_, {})) answer();
    steward_.step(agenda);
    feeds_.step(agenda);
    summary_.step(agenda);
    context_.disk_usage.step();
}

void Desk::fetch_project_config(const std::string& url, Done<OrRefusal<ProjectConfig>> done) {
    const auto site = canonical_url(url);
    if (!site) return answer_soon(std::move(done), refuse(refusal_code::invalid_url, site.error().message));
    context_.ports.sites.fetch_project_config(*site, std::move(done));
}

void Desk::find_account(const AccountQuery& query, Done<OrRefusal<std::string>> key) {
    const auto site = canonical_url(query.url);
    if (!site) return answer_soon(std::move(key), refuse(refusal_code::invalid_url, site.error().message));
    if (query.ldap && !site->starts_with("https://")) {
        return answer_soon(std::move(key), refuse(refusal_code::other, "an LDAP password is sent only over https"));
    }
    AccountQuery asked = query;
    asked.url = *site;
    context_.ports.sites.find_account(asked, std::move(key));
}

void Desk::list_projects(Done<List> done) {
    std::optional<KeptList> kept = context_.ports.sites.kept_project_list();
    const bool allowed = !context_.settings.options.no_info_fetch && !context_.settings.own.project_list_url.empty();
    const bool failed_lately = list_failure_ && list_failure_->first > context_.now().mono;
    if (allowed && !failed_lately && (!kept || context_.now().wall - kept->fetched > 14 * 24h)) refresh_list();
    if (kept) return answer_soon(std::move(done), std::move(kept->projects));
    if (fetching_list_) return awaiting_list_.push_back(std::move(done));
    if (allowed) return answer_soon(std::move(done), tl::unexpected(list_failure_->second));
    answer_soon(std::move(done),
                refuse(refusal_code::other,
                       "fetching the list of projects is switched off, by no_info_fetch or an empty project_list_url"));
}

void Desk::refresh_list() {
    if (std::exchange(fetching_list_, true)) return;
    context_.ports.sites.fetch_project_list(context_.settings.own.project_list_url, [this](const List& list) {
        fetching_list_ = false;
        if (!list) {
            list_failure_.emplace(context_.now().mono + 1min, list.error());
            context_.say("Could not get the list of projects: " + list.error().message);
        }
        for (const auto& done : std::exchange(awaiting_list_, {})) done(list);
    });
}

void Desk::find_newer_version(Done<OrRefusal<std::string>> version) {
    const Options& options = context_.settings.options;
    if (options.no_info_fetch || options.client_version_check_url.empty())
        return answer_soon(std::move(version), std::string());
    context_.ports.sites.fetch_newer_version(options.client_version_check_url, context_.host.platforms.at(0),
                                             std::move(version));
}

void Desk::join_manager(const std::string& url, const std::string& login, const std::string& password_hash,
                        ManagerDone done) {
    const auto begun = steward_.join(url, login, password_hash, done);
    if (!begun) answer_soon(std::move(done), tl::unexpected(begun.error()));
}

void Desk::synchronise_manager(ManagerDone done) {
    const auto begun = steward_.synchronise(done);
    if (!begun) answer_soon(std::move(done), tl::unexpected(begun.error()));
}

ProjectInit Desk::project_init() const {
    return context_.ports.archive.project_init().value_or(std::nullopt).value_or(ProjectInit());
}

Proxy Desk::proxy() const {
    const Proxy& chosen = context_.state().client.proxy;
    const Proxy& filed = context_.settings.options.proxy;
    return chosen.in_use() || !filed.in_use() ? chosen : filed;
}

Status Desk::command(FileId file, TransferCommand command) {
    Transfers& transfers = parts_.lifecycle.transfers();
    if (!transfers.has(file)) return fail("that file is not being transferred");
    command == TransferCommand::retry ? transfers.retry_now(file) : transfers.abandon(file);
    return context_.saved({});
}

Status Desk::retry_network() {
    for (const auto& [id, project] : context_.state().projects) {
        if (project.contact.failures > 0) context_.ledger.edit(id).contact.until = {};
        parts_.lifecycle.transfers().retry_now(id);
    }
    if (context_.state().client.manager.failures > 0) context_.ledger.edit_client().manager.next_contact = {};
    return context_.saved({});
}

Status Desk::set_proxy(const Proxy& proxy) {
    const auto is_usable = [](const std::string& name, int port) {
        return !trim(name).empty() && port > 0 && port < 65536;
    };
    if ((proxy.use_http_proxy && !is_usable(proxy.http_server_name, proxy.http_server_port)) ||
        (proxy.use_socks_proxy && !is_usable(proxy.socks_server_name, proxy.socks_server_port))) {
        return fail("a proxy needs a server's name, and a port from 1 to 65535");
    }
    if (proxy == context_.state().client.proxy) return {};
    context_.ledger.edit_client().proxy = proxy;
    pass_on_route();
    context_.say("The proxy settings have changed");
    return retry_network();
}

Status Desk::set_language(const std::string& language) {
    // It goes into a header of every request.
    constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyz0123456789_-";
    const std::string name = language.substr(0, language.find_first_of(".@"));
    if (name.size() > 35 || to_lower(name).find_first_not_of(letters) != std::string::npos) {
        return fail("\"{}\" is not a language's code", printable(language.substr(0, 60)));
    }
    if (name == context_.state().client.language) return {};
    context_.ledger.edit_client().language = name;
    pass_on_route();
    return context_.saved({});
}

Status Desk::set_host_labels(const HostLabels& labels) {
    context_.ledger.edit_client().labels = labels;
    reconfigure_();
    return context_.saved({});
}

void Desk::run_benchmarks() {
    context_.ports.machine.benchmark();
    reconfigure_();
    context_.say(
        fmt::format("Measured one CPU: {:.0f} million floating-point and {:.0f} million integer operations a second",
                    context_.host.cpu_flops / 1e6, context_.host.cpu_iops / 1e6));
}

}  // namespace holdfast
