// IPv4 only, as the stock front ends expect.
#include "client/rpc/guirpc/listener.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "api/os/posix/files.h"

namespace holdfast::guirpc {
namespace {

constexpr int stream = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC;

template <class Address>
bool listen_at(const Fd& socket, const Address& address) {
    return socket && ::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
           ::listen(socket.get(), SOMAXCONN) == 0;
}

}  // namespace

Result<Listener> listen_on_tcp(int port, bool all_addresses) {
    if (port < 0 || port > 65535) return fail("{} is not a port number", port);
    Fd socket(::socket(AF_INET, stream, 0));
    const int yes = 1;
    ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    sockaddr_in address{.sin_family = AF_INET,
                        .sin_port = htons(static_cast<std::uint16_t>(port)),
                        .sin_addr = {htonl(all_addresses ? INADDR_ANY : INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    if (!listen_at(socket, address) || ::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size) != 0) {
        return fail_errno("cannot listen for managers on port {}", port);
    }
    return Listener{std::move(socket), ntohs(address.sin_port)};
}

Result<Listener> listen_on_file(const Path& path) {
    // A socket's address holds 107 bytes, so reach a directory of any depth through a descriptor.
    const auto directory = open_file(path.has_parent_path() ? path.parent_path() : ".", O_PATH | O_DIRECTORY);
    if (!directory) return fail(directory);
    sockaddr_un address{.sun_family = AF_UNIX};
    fmt::format("/proc/self/fd/{}/{}", directory->get(), to_utf8(path.filename()))
        .copy(address.sun_path, sizeof address.sun_path - 1);
    ::unlink(path.c_str());
    Fd socket(::socket(AF_UNIX, stream, 0));
    if (!listen_at(socket, address)) return fail_errno("cannot listen for managers on {}", to_utf8(path));
    return Listener{std::move(socket)};
}

}  // namespace holdfast::guirpc
