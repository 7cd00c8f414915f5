#include "client/io/http/socket.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <memory>

#include "api/os/posix/files.h"

namespace holdfast::http {
namespace {

constexpr int backlog = 128;

Fd new_socket(int family) {
    return Fd(::socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

sockaddr_un address_of(const SocketName& socket) {
    sockaddr_un address{.sun_family = AF_UNIX};
    socket.name.copy(address.sun_path, sizeof address.sun_path - 1);
    return address;
}

template <class Address>
sockaddr* generic(Address& address) {
    return reinterpret_cast<sockaddr*>(&address);
}

}  // namespace

Result<SocketName> short_name(const Path& socket) {
    if (to_utf8(socket).size() < sizeof(sockaddr_un::sun_path)) return SocketName{.name = socket};
    auto directory = open_file(socket.parent_path(), O_PATH | O_DIRECTORY);
    if (!directory) return fail(directory);
    std::string name = fmt::format("/proc/self/fd/{}/{}", directory->get(), to_utf8(socket.filename()));
    return SocketName{std::move(*directory), std::move(name)};
}

Result<Fd> connect_unix(const Path& socket) {
    const auto name = short_name(socket);
    if (!name) return fail(name);
    sockaddr_un address = address_of(*name);
    Fd connection = new_socket(AF_UNIX);
    if (!connection || ::connect(connection.get(), generic(address), sizeof address) != 0) {
        return fail_errno("cannot connect to {}", to_utf8(socket));
    }
    return connection;
}

Result<Fd> listen_unix(const Path& socket, unsigned mode) {
    if (connect_unix(socket)) return fail("another program already answers at {}", to_utf8(socket));
    const auto name = short_name(socket);
    if (!name) return fail(name);
    sockaddr_un address = address_of(*name);
    ::unlink(socket.c_str());
    Fd listener = new_socket(AF_UNIX);
    // Nobody can connect before listen, so the mode is in place in time.
    if (!listener || ::bind(listener.get(), generic(address), sizeof address) != 0 ||
        ::chmod(socket.c_str(), mode) != 0 || ::listen(listener.get(), backlog) != 0) {
        return fail_errno("cannot listen at {}", to_utf8(socket));
    }
    return listener;
}

Result<Fd> listen_tcp(const std::string& address, int port) {
    const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (::getaddrinfo(address.c_str(), std::to_string(port).c_str(), &hints, &found) != 0)
        return fail("\"{}\" is not an IP address", address);
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> place(found, ::freeaddrinfo);
    const int on = 1;
    Fd listener = new_socket(place->ai_family);
    // Headers and a file go out in separate writes, and the second must not wait for an acknowledgement.
    if (!listener || ::setsockopt(listener.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
        ::setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        ::bind(listener.get(), place->ai_addr, place->ai_addrlen) != 0 || ::listen(listener.get(), backlog) != 0) {
        return fail_errno("cannot listen on {}:{}", address, port);
    }
    return listener;
}

Result<Fd> listen_loopback(int port) {
    return listen_tcp("127.0.0.1", port);
}

int port_of(const Fd& listener) {
    sockaddr_in6 address{};  // both families keep the port in the same place
    socklen_t size = sizeof address;
    ::getsockname(listener.get(), generic(address), &size);
    return ntohs(address.sin6_port);
}

}  // namespace holdfast::http
