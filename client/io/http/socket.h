// Listening and connecting on this machine.
#pragma once

#include <string>

#include "api/os/files.h"

namespace holdfast::http {

// A name for a Unix socket that fits in sockaddr_un, however long its path. Valid while the object lives.
struct SocketName {
    Fd directory;
    std::string name;
};

Result<SocketName> short_name(const Path& socket);

// Replaces a socket that a dead process left, but not one that still answers.
Result<Fd> listen_unix(const Path& socket, unsigned mode);
Result<Fd> connect_unix(const Path& socket);

// The address is numeric, of either family. Port 0 is any that is free.
Result<Fd> listen_tcp(const std::string& address, int port);
Result<Fd> listen_loopback(int port);
int port_of(const Fd& listener);

}  // namespace holdfast::http
