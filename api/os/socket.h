// What libevent does not offer for sockets. No socket here blocks.
#pragma once

#include <optional>

#include "api/os/files.h"

namespace holdfast {

// A name for a Unix socket that fits in an address, however long its path. Valid while the object lives.
struct ShortSocketName {
    Fd directory;
    std::string name;
};

Result<ShortSocketName> short_socket_name(const Path& socket);

// Replaces a socket that a dead process left, but not one that still answers. With no mode, the umask decides.
Result<Fd> listen_unix(const Path& socket, std::optional<unsigned> mode);
Result<Fd> connect_unix(const Path& socket);

int port_of(const Fd& socket);
void set_no_delay(const Fd& socket);  // TCP_NODELAY. A listener's connections inherit it.

// Each fails with ErrorKind::try_again where it would have to wait.
Result<std::size_t> send_some(const Fd& socket, std::string_view bytes);     // raises no SIGPIPE
Result<std::size_t> receive_some(const Fd& socket, std::span<char> buffer);  // 0 once the peer has closed

// The rest are for sockets that libevent owns.

enum class Shutdown { sending, both };
void shut_down_socket(int socket, Shutdown what);

// Tells a socket from a later one that has the same descriptor. 0 if the descriptor is not a socket's.
std::uint64_t socket_identity(int socket);

// For the whole process. Otherwise libevent's write to a peer that has gone would end it.
void ignore_socket_sigpipe();

}  // namespace holdfast
