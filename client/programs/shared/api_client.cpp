#include "client/programs/shared/api_client.h"

#include <algorithm>
#include <cstdlib>

#include "api/base/secrets.h"
#include "api/base/text.h"
#include "api/os/clock.h"
#include "api/os/socket.h"
#include "client/rpc/json/address.h"

namespace holdfast::cli {
namespace {

constexpr std::size_t page_size = 1000;

// The XDG specification has relative values ignored.
Path absolute_variable(const char* name) {
    const char* const value = std::getenv(name);
    return value != nullptr && value[0] == '/' ? value : "";
}

bool is_loopback(std::string_view host) {
    const std::string name = to_lower(host.substr(0, host.starts_with('[') ? host.find(']') + 1 : host.find(':')));
    return name == "localhost" || name == "[::1]" ||
           (name.starts_with("127.") && name.find_first_not_of("0123456789.") == std::string::npos);
}

// HOST, HOST:PORT, an IPv6 address with or without brackets, or a URL. Only a URL can send the password in clear.
Result<std::string> origin_of(std::string host) {
    while (host.ends_with('/')) host.pop_back();
    if (host.starts_with("http://") || host.starts_with("https://")) return host;
    if (host.empty() || host.find_first_of("/@?# ") != std::string::npos)
        return fail_with(Exit::usage, "--host takes HOST or HOST:PORT, and \"{}\" is neither", host);
    if (!host.starts_with('[') && std::count(host.begin(), host.end(), ':') > 1) host = "[" + host + "]";
    const bool has_port = contains(host, ":") && !host.ends_with(']');
    const std::string origin = (is_loopback(host) ? "http://" : "https://") + host;
    return has_port ? origin : fmt::format("{}:{}", origin, standard_web_port);
}

// Never from the command line, where other users could read it.
Result<http::JsonPeer> remote_peer(const Invocation& invocation) {
    const Result<std::string> origin = origin_of(invocation.host);
    if (!origin) return fail(origin);
    Result<std::string> password =
        fail_with(Exit::usage, "--host needs that client's password: give --password-file, or set HOLDFAST_PASSWORD");
    if (const char* const variable = std::getenv("HOLDFAST_PASSWORD")) password = variable;
    if (!invocation.password_file.empty()) password = read_file(invocation.password_file);
    if (!password) return fail(password);
    return http::JsonPeer{.token = password_in(*password), .prefix = std::string(api_prefix), .origin = *origin};
}

template <class T>
Result<T> with_exit_status(Result<T> answer, std::string_view origin) {
    if (answer || answer.error().kind == ErrorKind::none) return answer;
    const bool may_lack_tls = answer.error().kind == ErrorKind::io && origin.starts_with("https://");
    return fail_with(Exit::unreachable, "{}{}", answer.error().message,
                     may_lack_tls ? ". With no TLS proxy in front of that client, use an SSH tunnel, or --host "
                                    "http://HOST:PORT to send the password in clear"
                                  : "");
}

}  // namespace

Result<Path> own_directory(const Path& given) {
    if (!given.empty()) {
        std::error_code error;
        Path absolute = std::filesystem::absolute(given, error);
        if (error) return fail_system(error, "cannot find " + to_utf8(given));
        return absolute;
    }
    if (const Path state = absolute_variable("XDG_STATE_HOME"); !state.empty()) return state / "holdfast";
    if (const Path home = absolute_variable("HOME"); !home.empty()) return home / ".local/state/holdfast";
    return fail_with(Exit::usage, "neither XDG_STATE_HOME nor HOME is set, so name a data directory with --dir");
}

bool is_listening(const Path& socket) {
    const auto connection = connect_unix(socket);
    return connection || connection.error().kind == ErrorKind::try_again;
}

bool may_be_running(const Path& directory) {
    const auto connection = connect_unix(directory / api_socket_name);
    return connection ||
           !is_one_of(connection.error().kind, {ErrorKind::not_found, ErrorKind::refused, ErrorKind::not_a_directory});
}

Status make_private_directory(const Path& directory) {
    const Path plain = directory.has_filename() ? directory : directory.parent_path();
    if (Status above = make_directories(plain.parent_path()); !above) return above;
    const Status made = make_directory(plain, 0700);
    return made || made.error().kind == ErrorKind::exists ? Status() : made;
}

Result<Path> choose_directory(const Path& user, const Path& system) {
    if (!user.empty() && is_listening(user / api_socket_name)) return user;
    if (may_be_running(system)) return system;
    return fail_with(Exit::unreachable,
                     "no client is running in {} or in {}; `sudo systemctl start holdfast` starts the service, and "
                     "`holdfast submit` one of your own",
                     user.empty() ? "your state directory" : to_utf8(user), to_utf8(system));
}

Result<Client> Client::at(const Path& directory) {
    if (!may_be_running(directory)) {
        return fail_with(Exit::unreachable, "no client is running in {}", to_utf8(directory));
    }
    auto peer = api_peer(directory);
    if (!peer && peer.error().kind == ErrorKind::denied) {
        return fail_with(Exit::unreachable,
                         "the client's password is needed: {}. Use sudo, or for the service join the group holdfast",
                         peer.error().message);
    }
    if (!peer) return fail_with(Exit::unreachable, "the client's password is needed: {}", peer.error().message);
    return Client(directory, std::move(*peer));
}

Result<Client> Client::find(const Invocation& invocation) {
    if (!invocation.host.empty()) {
        auto peer = remote_peer(invocation);
        if (!peer) return fail(peer);
        return Client({}, std::move(*peer));
    }
    const Path& given = invocation.directory;
    const Result<Path> own = own_directory(given);
    const Result<Path> chosen =
        given.empty() ? choose_directory(own.value_or(Path()), invocation.system_directory) : own;
    return chosen ? at(*chosen) : fail(chosen);
}

Result<Json> Client::call(std::string_view method, std::string_view path, const Json& body) const {
    return with_exit_status(peer_.call(method, path, body), peer_.origin);
}

Result<Json> Client::poll(std::string_view path, Seconds limit,
                          const std::function<bool(const Json&)>& is_ready) const {
    for (const MonoTime end = mono_now() + limit;; sleep_for(Seconds(0.02))) {
        auto answer = get(path);
        if (!answer || is_ready(*answer) || mono_now() > end) return answer;
    }
}

Result<Json> Client::status_after_discovery(Seconds limit) const {
    return poll("status", limit, [](const Json& status) { return !status["finding_devices"].flag(); });
}

Status Client::follow(std::string_view path, const std::function<bool(const Json&)>& take) const {
    return with_exit_status(peer_.follow(path, [&](std::string_view /*name*/, const Json& data) { return take(data); }),
                            peer_.origin);
}

std::string Client::location() const {
    return directory_.empty() ? "at " + peer_.origin : "in " + to_utf8(directory_);
}

Result<TaskList> Client::tasks(std::string_view filter, std::size_t most) const {
    TaskList list;
    for (;;) {
        const std::size_t wanted = std::min(page_size, most - list.tasks.size());
        const auto page = get(fmt::format("tasks?offset={}&limit={}&{}", list.tasks.size(), wanted, filter));
        if (!page) return fail(page);
        const std::vector<Json> tasks = (*page)["tasks"].items();
        list.tasks.insert(list.tasks.end(), tasks.begin(), tasks.end());
        list.total = (*page)["total"].integer();
        if (tasks.empty() || list.tasks.size() >= most || std::ssize(list.tasks) >= list.total) return list;
    }
}

}  // namespace holdfast::cli
