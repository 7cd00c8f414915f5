// gui_rpc_auth.cfg, which guards both GUI RPC and the JSON API.
#pragma once

#include "api/os/files.h"

namespace holdfast {

// The first line of gui_rpc_auth.cfg, trimmed. A missing file, or a symlink to an empty one, gets a random password.
// An empty password means that nobody has to log in, which deserves a warning.
Result<std::string> read_or_create_rpc_password(const Path& data_directory);

}  // namespace holdfast
