#include "client/core/engine/projects/account_services.h"

#include <algorithm>

#include "api/base/text.h"
#include "client/core/engine/commands.h"
#include "client/core/engine/projects/global_prefs.h"
#include "client/core/ports/boinc_files.h"
#include "client/core/ports/web_rpc.h"

namespace holdfast {

using namespace std::chrono_literals;

AccountServices::AccountServices(Parts& parts, std::function<void()> reconfigure)
    : parts_(parts), context_(parts.context), reconfigure_(std::move(reconfigure)) {}

void AccountServices::resume() {
    load_web_preferences(context_);
    account_manager_.resume();
    const auto init = context_.ports.boinc_files.project_init();
    Status status = init ? Status() : fail(init);
    if (init && *init && !(*init)->account_key.empty() && context_.state().projects.empty()) {
        status = attach_project(parts_, (*init)->url, (*init)->account_key, (*init)->name);
    }
    if (!status) context_.log("The first project was not attached: " + status.error().message, Severity::notice);
}

void AccountServices::pass_on_route() {
    const Options& options = context_.settings.options;
    context_.ports.web_rpc.set_route({proxy(), options.force_auth, options.http_1_0, context_.state().client.language});
}

void AccountServices::step(NextWake& next_wake) {
    for (const auto& answer : std::exchange(answers_, {})) answer();
    account_manager_.step(next_wake);
    feeds_.step(next_wake);
    summary_.step(next_wake);
    context_.disk_usage.step();
}

void AccountServices::fetch_project_config(const std::string& url, Callback<OrRefusal<ProjectConfig>> done) {
    const auto site = canonical_url(url);
    if (!site) return answer_soon(std::move(done), refuse(refusal_code::invalid_url, site.error().message));
    context_.ports.web_rpc.fetch_project_config(*site, std::move(done));
}

void AccountServices::find_account(const AccountQuery& query, Callback<OrRefusal<std::string>> key) {
    const auto site = canonical_url(query.url);
    if (!site) return answer_soon(std::move(key), refuse(refusal_code::invalid_url, site.error().message));
    if (query.ldap && !site->starts_with("https://")) {
        return answer_soon(std::move(key), refuse(refusal_code::other, "an LDAP password is sent only over https"));
    }
    AccountQuery asked = query;
    asked.url = *site;
    context_.ports.web_rpc.find_account(asked, std::move(key));
}

void AccountServices::list_projects(Callback<List> done) {
    std::optional<KeptList> kept = context_.ports.web_rpc.kept_project_list();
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

void AccountServices::refresh_list() {
    if (std::exchange(fetching_list_, true)) return;
    context_.ports.web_rpc.fetch_project_list(context_.settings.own.project_list_url, [this](const List& list) {
        fetching_list_ = false;
        if (!list) {
            list_failure_.emplace(context_.now().mono + 1min, list.error());
            context_.log("Could not get the list of projects: " + list.error().message);
        }
        for (const auto& done : std::exchange(awaiting_list_, {})) done(list);
    });
}

void AccountServices::find_newer_version(Callback<OrRefusal<std::string>> version) {
    const Options& options = context_.settings.options;
    if (options.no_info_fetch || options.client_version_check_url.empty())
        return answer_soon(std::move(version), std::string());
    context_.ports.web_rpc.fetch_newer_version(options.client_version_check_url, context_.host.platforms.at(0),
                                               std::move(version));
}

void AccountServices::join_manager(const std::string& url, const std::string& login, const std::string& password_hash,
                                   ManagerDone done) {
    const auto begun = account_manager_.join(url, login, password_hash, done);
    if (!begun) answer_soon(std::move(done), tl::unexpected(begun.error()));
}

void AccountServices::synchronise_manager(ManagerDone done) {
    const auto begun = account_manager_.synchronise(done);
    if (!begun) answer_soon(std::move(done), tl::unexpected(begun.error()));
}

ProjectInit AccountServices::project_init() const {
    return context_.ports.boinc_files.project_init().value_or(std::nullopt).value_or(ProjectInit());
}

Proxy AccountServices::proxy() const {
    const Proxy& chosen = context_.state().client.proxy;
    const Proxy& filed = context_.settings.options.proxy;
    return chosen.in_use() || !filed.in_use() ? chosen : filed;
}

Status AccountServices::command(FileId file, TransferCommand command) {
    FileTransfers& transfers = parts_.lifecycle.transfers();
    if (!transfers.has(file)) return fail("that file is not being transferred");
    command == TransferCommand::retry ? transfers.retry_now(file) : transfers.abandon(file);
    return context_.saved({});
}

Status AccountServices::retry_network() {
    for (const auto& [id, project] : context_.state().projects) {
        if (project.contact.failures > 0) context_.indexed.edit(id).contact.until = {};
        parts_.lifecycle.transfers().retry_now(id);
    }
    if (context_.state().client.manager.failures > 0) context_.indexed.edit_client().manager.next_contact = {};
    return context_.saved({});
}

Status AccountServices::set_proxy(const Proxy& proxy) {
    const auto is_usable = [](const std::string& name, int port) {
        return !trim(name).empty() && port > 0 && port < 65536;
    };
    if ((proxy.use_http_proxy && !is_usable(proxy.http_server_name, proxy.http_server_port)) ||
        (proxy.use_socks_proxy && !is_usable(proxy.socks_server_name, proxy.socks_server_port))) {
        return fail("a proxy needs a server's name, and a port from 1 to 65535");
    }
    if (proxy == context_.state().client.proxy) return {};
    context_.indexed.edit_client().proxy = proxy;
    pass_on_route();
    context_.log("The proxy settings have changed");
    return retry_network();
}

Status AccountServices::set_language(const std::string& language) {
    // It goes into a header of every request.
    constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyz0123456789_-";
    const std::string name = language.substr(0, language.find_first_of(".@"));
    if (name.size() > 35 || to_lower(name).find_first_not_of(letters) != std::string::npos) {
        return fail("\"{}\" is not a language's code", printable(language.substr(0, 60)));
    }
    if (name == context_.state().client.language) return {};
    context_.indexed.edit_client().language = name;
    pass_on_route();
    return context_.saved({});
}

Status AccountServices::set_host_labels(const HostLabels& labels) {
    context_.indexed.edit_client().labels = labels;
    reconfigure_();
    return context_.saved({});
}

void AccountServices::run_benchmarks() {
    context_.ports.machine.benchmark();
    reconfigure_();
    context_.log(
        fmt::format("Measured one CPU: {:.0f} million floating-point and {:.0f} million integer operations a second",
                    context_.host.cpu_flops / 1e6, context_.host.cpu_iops / 1e6));
}

}  // namespace holdfast
