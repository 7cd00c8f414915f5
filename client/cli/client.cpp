#include "client/cli/client.h"

#include <algorithm>
#include <cstdlib>

#include "client/http/socket.h"
#include "client/web/peer.h"

namespace holdfast::cli {
namespace {

constexpr std::size_t page_size = 1000;

// The XDG specification has relative values ignored.
Path absolute_variable(const char* name) {
    const char* const value = std::getenv(name);
    return value != nullptr && value[0] == '/' ? value : "";
}

bool nobody_there(const Result<Fd>& connection) {
    if (connection) return false;
    const int code = connection.error().system_code;
    return code == ENOENT || code == ECONNREFUSED || code == ENOTDIR;
}

}  // namespace

Result<Path> own_directory(const Path& given) {
    if (!given.empty()) {
        std::error_code error;
        Path absolute = std::filesystem::absolute(given, error);
        if (error) return fail_system(error.value(), "cannot find " + given.native());
        return absolute;
    }
    if (const Path state = absolute_variable("XDG_STATE_HOME"); !state.empty()) return state / "holdfast";
    if (const Path home = absolute_variable("HOME"); !home.empty()) return home / ".local/state/holdfast";
    return fail_with(Exit::usage, "neither XDG_STATE_HOME nor HOME is set, so name a data directory with --dir");
}

bool is_listening(const Path& socket) {
    const auto connection = http::connect_unix(socket);
    return connection || connection.error().system_code == EAGAIN;
}

Result<Path> choose_directory(const Path& user, const Path& system) {
    if (!user.empty() && is_listening(user / api_socket_name)) return user;
    if (!nobody_there(http::connect_unix(system / api_socket_name))) return system;
    return fail_with(Exit::unreachable, "no client is running in {} or in {}; `holdfast submit` starts one",
                     user.empty() ? "your state directory" : user.native(), system.native());
}

Result<Client> Client::at(const Path& directory) {
    if (nobody_there(http::connect_unix(directory / api_socket_name))) {
        return fail_with(Exit::unreachable, "no client is running in {}", directory.native());
    }
    auto peer = api_peer(directory);
    if (!peer) return fail_with(Exit::unreachable, "the client's password is needed: {}", peer.error().message);
    return Client(directory, std::move(*peer));
}

Result<Client> Client::find(const Path& given) {
    const Result<Path> own = own_directory(given);
    const Result<Path> chosen = given.empty() ? choose_directory(own.value_or(Path()), system_directory) : own;
    return chosen ? at(*chosen) : fail(chosen);
}

Result<Json> Client::call(std::string_view method, std::string_view path, const Json& body) const {
    auto answer = peer_.call(method, path, body);
    if (!answer && answer.error().system_code != 0) return fail_with(Exit::unreachable, "{}", answer.error().message);
    return answer;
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
