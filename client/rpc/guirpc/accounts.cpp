// Front ends turn the wording of some errors into codes, so those keep stock's.
#include "client/formats/protocol/accounts.h"

#include "client/core/model/account_manager.h"
#include "client/rpc/guirpc/operations.h"

namespace holdfast::guirpc {
namespace {

template <class T>
Callback<OrRefusal<T>> await(PollResult<T>& place) {
    place = std::make_shared<std::optional<OrRefusal<T>>>();
    return [place](OrRefusal<T> answer) { *place = std::move(answer); };
}

// Gives the answer if it has come and is good, and otherwise writes why not.
template <class T>
const T* polled(xml::Writer& out, const PollResult<T>& place, std::string_view message_tag) {
    if (place && *place && **place) return &***place;
    const Refusal refusal = !place   ? Refusal{refusal_code::other, "nothing has been asked"}
                            : *place ? (*place)->error()
                                     : Refusal{refusal_code::in_progress};
    if (!refusal.message.empty()) write_truncated(out, message_tag, refusal.message);
    out.integer("error_num", refusal.code);
    return nullptr;
}

void write_listed(xml::Writer& out, const ListedProject& project) {
    out.open(project.is_account_manager ? "account_manager" : "project");
    write_truncated(out, "name", project.name);
    out.text("url", project.url);
    out.text("description", project.description);
    if (!project.is_account_manager) {
        out.text("web_url", project.web_url.empty() ? project.url : project.web_url);
        write_truncated(out, "general_area", project.general_area);
        write_truncated(out, "specific_area", project.specific_area);
        write_truncated(out, "home", project.home);
        write_truncated(out, "summary", project.summary);
        out.open("platforms");
        for (const std::string& platform : project.platforms) write_truncated(out, "name", platform);
        out.close();
    }
    out.close();
}

void write_config(xml::Writer& out, const ProjectConfig& config) {
    write_truncated(out, "name", config.name);
    if (!config.master_url.empty()) out.text("master_url", config.master_url);
    if (!config.accounts_url.empty()) out.text("web_rpc_url_base", config.accounts_url);
    out.integer("min_passwd_length", config.min_password_length);
    out.flag("uses_username", config.uses_user_name);
    out.flag("ldap_auth", config.uses_ldap);
    out.flag("account_manager", config.is_account_manager);
    out.flag("account_creation_disabled", config.closed_to_new_accounts);
    out.flag("client_account_creation_disabled", config.new_accounts_on_web_only);
    if (!config.terms_of_use.empty()) out.lines("terms_of_use", config.terms_of_use);
    out.flag("terms_of_use_is_html", config.terms_are_html);
    out.open("platforms");
    for (const ProjectConfig::Platform& platform : config.platforms) {
        out.open("platform");
        write_truncated(out, "platform_name", platform.name);
        if (!platform.plan_class.empty()) write_truncated(out, "plan_class", platform.plan_class);
        out.close();
    }
    out.close();
}

Status find_account(Call& call, AccountQuery query, PollResult<std::string>& place) {
    query.url = call.request.text("url");
    query.login = call.request.text("email_addr");
    query.password_hash = call.request.text("passwd_hash");
    if (query.url.empty() || query.login.empty() || query.password_hash.empty()) {
        return fail("missing URL, email address, or password");
    }
    call.backend.services.find_account(query, await(place));
    return {};
}

void write_key(xml::Writer& out, const PollResult<std::string>& place) {
    out.open("account_out");
    if (const std::string* key = polled(out, place, "error_msg")) out.text("authenticator", *key);
    out.close();
}

Status attach_project(Backend& backend, xml::Element request) {
    ProjectInit project{request.text("project_url"), request.text("project_name"), request.text("authenticator")};
    if (request.flag("use_config_file")) project = backend.services.project_init();
    if (project.url.empty()) return fail("Missing URL");
    if (project.account_key.empty()) return fail("Missing authenticator");
    if (backend.control.find_project(project.url) != nullptr) return fail("Already attached to project");
    return backend.control.attach(project.url, project.account_key, project.name);
}

}  // namespace

// With no list to give, an empty one lets the wizard go on to its field for an address.
void list_projects(Call& call) {
    call.backend.services.list_projects(
        [reply = call.reply_later()](const OrRefusal<std::vector<ListedProject>>& list) {
            reply([&](xml::Writer& out) {
                out.open("projects");
                if (!list) return;
                for (const ListedProject& project : *list) write_listed(out, project);
            });
        });
}

void write_project_init(Call& call) {
    ProjectInit init = call.backend.services.project_init();
    if (call.backend.control.find_project(init.url) != nullptr) init = {};
    call.out.open("get_project_init_status");
    call.out.text("url", init.url);
    write_truncated(call.out, "name", init.name);
    call.out.flag("has_account_key", !init.account_key.empty());
}

void ask_for_config(Call& call) {
    const std::string url = call.request.text("url");
    if (url.empty()) return write_error(call.out, "Missing URL");
    call.backend.services.fetch_project_config(url, await(call.peer->config));
    call.out.flag("success");
}

void poll_config(Call& call) {
    call.out.open("project_config");
    if (const ProjectConfig* config = polled(call.out, call.peer->config, "error_msg")) write_config(call.out, *config);
}

void look_up_account(Call& call) {
    write_outcome(call.out, find_account(call, {.ldap = call.request.flag("ldap_auth")}, call.peer->found_key));
}

void poll_look_up(Call& call) {
    write_key(call.out, call.peer->found_key);
}

void create_account(Call& call) {
    const bool consented = call.request.flag("consented_to_terms");
    // The project records where the consent was given.
    if (consented && call.peer->program.empty()) {
        return write_error(call.out, "consented_to_terms needs the program's name, from exchange_versions");
    }
    const AccountQuery query{.create = true,
                             .user_name = call.request.text("user_name"),
                             .team_name = call.request.text("team_name"),
                             .invitation_code = call.request.text("invite_code"),
                             .consent_through = consented ? call.peer->program : ""};
    write_outcome(call.out, find_account(call, query, call.peer->created_key));
}

void poll_creation(Call& call) {
    write_key(call.out, call.peer->created_key);
}

void attach(Call& call) {
    const Status attached = attach_project(call.backend, call.request);
    call.backend.attach_error = attached ? "" : attached.error().message;
    write_outcome(call.out, attached);
}

void poll_attach(Call& call) {
    const std::string& error = call.backend.attach_error;
    call.out.open("project_attach_reply");
    if (!error.empty()) write_truncated(call.out, "message", error);
    call.out.integer("error_num", error.empty() ? 0 : refusal_code::other);
}

void write_manager(Call& call) {
    const AccountManagerInfo& manager = call.backend.control.state().client.manager;
    call.out.open("acct_mgr_info");
    call.out.text("acct_mgr_url", manager.url);
    write_truncated(call.out, "acct_mgr_name", manager.name);
    call.out.flag("have_credentials", has_login(manager));
}

void ask_manager(Call& call) {
    Backend& backend = call.backend;
    const std::string url = call.request.text("url");
    const std::string name = call.request.text("name");
    const std::string password = call.request.text("password");
    Status begun;
    if (call.request.flag("use_config_file")) {
        backend.services.synchronise_manager(await(backend.manager));
    } else if (!url.empty()) {
        const bool hashed = password.starts_with("hash:");
        backend.services.join_manager(url, name, hashed ? password.substr(5) : password_hash(password, name),
                                      await(backend.manager));
    } else if (!call.request.child("url") || !name.empty() || !password.empty()) {
        begun = fail("Missing URL");
    } else {
        begun = backend.services.leave_manager();
        if (begun) await(backend.manager)({});
    }
    write_outcome(call.out, begun);
}

void poll_manager(Call& call) {
    call.out.open("acct_mgr_rpc_reply");
    if (const std::vector<std::string>* messages = polled(call.out, call.backend.manager, "message")) {
        for (const std::string& message : *messages) write_truncated(call.out, "message", message);
        call.out.integer("error_num", 0);
    }
}

}  // namespace holdfast::guirpc
