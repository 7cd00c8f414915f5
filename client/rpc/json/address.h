// Where the JSON API is, for the programs that call it.
#pragma once

#include "api/base/secrets.h"
#include "client/io/http/client.h"
#include "client/rpc/json/server.h"

namespace holdfast {

inline Result<http::JsonPeer> api_peer(const Path& data_directory) {
    const auto passwords = read_file(data_directory / "gui_rpc_auth.cfg");
    if (!passwords) return fail(passwords);
    return http::JsonPeer{.socket = data_directory / api_socket_name,
                          .token = password_in(*passwords),
                          .prefix = std::string(api_prefix)};
}

}  // namespace holdfast
