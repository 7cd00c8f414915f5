// The sockets on which GUI RPC listens.
#pragma once

#include "api/os/files.h"

namespace holdfast::guirpc {

struct Listener {
    Fd socket;  // does not block
    int port = 0;
};

Result<Listener> listen_on_tcp(int port, bool all_addresses);
Result<Listener> listen_on_file(const Path& path);

}  // namespace holdfast::guirpc
