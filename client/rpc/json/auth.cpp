#include "client/rpc/json/auth.h"

#include <algorithm>
#include <cmath>

#include "api/base/secrets.h"
#include "api/base/text.h"
#include "api/os/this_process.h"
#include "client/core/engine/control.h"
#include "client/formats/protocol/crypto.h"
#include "client/io/http/json_reply.h"
#include "client/io/socket/listener.h"

namespace holdfast::web {
namespace {

using namespace std::chrono_literals;
using http::Problem;
using http::Reply;

constexpr Seconds session_life = 30 * 24h;
constexpr Seconds token_life = 60s;
constexpr std::size_t most_secrets = 64;

constexpr int free_failures = 5;
constexpr Seconds longest_lockout = 60s;
constexpr Seconds failures_remembered = 15min;
constexpr std::size_t most_addresses = 1024;

// DNS rebinding lets a page reach us under its own site's name, but not under these.
bool names_this_machine(std::string_view host, const std::string& machine) {
    if (host.starts_with('[')) return is_ip_address(std::string(host.substr(1, host.find(']') - 1)));
    const std::string_view name = host.substr(0, host.find(':'));
    if (name.empty()) return false;
    return name == "localhost" || name == machine || name == machine + ".local" || is_ip_address(std::string(name));
}

}  // namespace

Reply unauthorized_reply() {
    return http::error_reply(Problem::unauthorized,
                             "the password is wrong or missing: it is the first line of gui_rpc_auth.cfg");
}

Auth::Auth(const Control& clock, std::string password)
    : clock_(clock), password_(std::move(password)), machine_name_(to_lower(host_name())) {}

void Auth::set_port(int port) {
    cookie_name_ = fmt::format("holdfast_{}", port);
}

MonoTime Auth::now() const {
    return clock_.now().mono;
}

std::optional<Reply> Auth::check_source(const http::Request& request) const {
    const std::string host = to_lower(request.header("host"));
    if (!names_this_machine(host, machine_name_)) {
        return http::error_reply(
            Problem::forbidden,
            fmt::format("the Host \"{}\" is refused: use localhost, this machine's own name or its address", host));
    }
    const std::string origin = to_lower(request.header("origin"));
    if (origin.empty() || origin == "http://" + host || origin == "https://" + host) return std::nullopt;
    return http::error_reply(Problem::forbidden, fmt::format("a page from {} may not use this client", origin));
}

std::optional<Reply> Auth::check_credentials(const http::Request& request) {
    if (!request.header("authorization").empty())
        return check_password(request.peer, http::has_bearer_token(request, password_));
    if (find(sessions_, cookie_in(request)) == sessions_.end()) return unauthorized_reply();
    if (request.method == "GET" || !request.header("origin").empty()) return std::nullopt;
    return http::error_reply(Problem::forbidden, "a command that relies on the cookie needs an Origin header");
}

// While an address waits, the right password is refused too, or else waiting would not slow guessing down. Nor does a
// success clear its failures: on loopback an attacker shares the address with the owner.
std::optional<Reply> Auth::check_password(const std::string& peer, bool right) {
    std::erase_if(failed_logins_, [&](const auto& entry) { return now() - entry.second.last > failures_remembered; });
    const std::string key = failed_logins_.size() < most_addresses || failed_logins_.contains(peer) ? peer : "the rest";
    if (const auto known = failed_logins_.find(key);
        known != failed_logins_.end() && known->second.failures >= free_failures) {
        const Seconds wait = std::min(longest_lockout, Seconds(std::exp2(known->second.failures - free_failures)));
        if (const double left = std::ceil((known->second.last + wait - now()).count()); left > 0) {
            Reply reply = http::error_reply(Problem::too_many_requests,
                                            fmt::format("too many wrong passwords: try again in {} s", left));
            reply.headers["Retry-After"] = fmt::format("{}", left);
            return reply;
        }
    }
    if (right) return std::nullopt;
    FailedLogins& record = failed_logins_[key];
    record = {record.failures + 1, now()};
    return unauthorized_reply();
}

Reply Auth::log_in_by_password(const http::Request& request, std::string_view password) {
    auto refusal = check_password(request.peer, same_secret(trim(password), password_));
    return refusal ? std::move(*refusal) : open_session();
}

Reply Auth::log_in_by_token(std::string_view token) {
    const auto found = find(tokens_, token);
    if (found == tokens_.end()) {
        return http::error_reply(Problem::unauthorized,
                                 "this link has been used or is over a minute old: run `holdfast web` again");
    }
    tokens_.erase(found);
    return open_session();
}

Reply Auth::log_out(const http::Request& request) {
    if (const auto found = find(sessions_, cookie_in(request)); found != sessions_.end()) sessions_.erase(found);
    Reply reply = http::status_reply({});
    reply.headers["Set-Cookie"] = cookie_name_ + "=; Path=/api/v1; Max-Age=0";
    return reply;
}

std::function<bool()> Auth::still_authorised(const http::Request& request) {
    if (!request.header("authorization").empty()) return [] { return true; };
    return [this, session = std::string(cookie_in(request))] { return find(sessions_, session) != sessions_.end(); };
}

std::string Auth::new_token() {
    return issue(tokens_, token_life);
}

Reply Auth::open_session() {
    Reply reply = http::status_reply({});
    reply.headers["Set-Cookie"] = fmt::format("{}={}; Path=/api/v1; Max-Age={}; HttpOnly; SameSite=Strict",
                                              cookie_name_, issue(sessions_, session_life), session_life.count());
    return reply;
}

std::string Auth::issue(std::deque<Secret>& secrets, Seconds life) {
    if (secrets.size() == most_secrets) secrets.pop_front();
    return secrets.emplace_back(Secret{random_hex(24).value(), now() + life}).text;
}

std::deque<Auth::Secret>::iterator Auth::find(std::deque<Secret>& secrets, std::string_view text) {
    return std::ranges::find_if(
        secrets, [&](const Secret& secret) { return same_secret(text, secret.text) && now() < secret.until; });
}

std::string_view Auth::cookie_in(const http::Request& request) const {
    for (const std::string_view pair : split(request.header("cookie"), ';')) {
        if (trim(pair).starts_with(cookie_name_ + "=")) return trim(pair).substr(cookie_name_.size() + 1);
    }
    return {};
}

}  // namespace holdfast::web
