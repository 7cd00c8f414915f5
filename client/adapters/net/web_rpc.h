// Projects' and account managers' web sites, over HTTP.
#pragma once

#include <memory>

#include "api/os/files.h"
#include "client/core/ports/web_rpc.h"

namespace holdfast {

class Http;

// `http` must outlive it.
std::unique_ptr<WebRpc> make_web_rpc(Http& http, const Path& data_directory);

}  // namespace holdfast
