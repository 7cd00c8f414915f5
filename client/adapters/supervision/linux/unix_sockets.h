// The named Unix sockets of this network namespace.
#pragma once

#include <string>
#include <vector>

namespace holdfast {

struct UnixSocket {
    std::string name;  // an abstract one has @ for each zero byte
    std::string inode;
    bool listening = false;
};

std::vector<UnixSocket> unix_sockets();

}  // namespace holdfast
