// Which other machines may connect.
#pragma once

#include <netinet/in.h>

#include <string>
#include <vector>

#include "api/os/files.h"

namespace holdfast::guirpc {

// The names and addresses in remote_hosts.cfg; none if it cannot be read.
std::vector<std::string> remote_hosts(const Path& data_directory);

// Reads the file and looks its names up afresh, which can take seconds.
bool is_listed(in_addr peer, const Path& data_directory);

}  // namespace holdfast::guirpc
