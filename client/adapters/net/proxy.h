// A request's proxy, HTTP version and CA certificates.
#pragma once

#include <string>

#include "api/os/files.h"
#include "client/core/ports/web_rpc.h"

namespace holdfast {

struct HttpRoute {
    Route route;
    Path ca_bundle;  // if this file is there, it replaces the system's certificates, as in the stock client
};

// `easy` is libcurl's handle.
void apply_route(void* easy, const HttpRoute& routing, const std::string& url);

}  // namespace holdfast
