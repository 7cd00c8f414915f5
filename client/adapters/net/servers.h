// Projects' servers, over HTTP.
#pragma once

#include <memory>

#include "api/os/files.h"
#include "client/core/ports/servers.h"

namespace holdfast {

class Http;
class Loop;
class Worker;

// The loop, the worker and `http` must outlive it.
std::unique_ptr<Servers> make_servers(Loop& loop, Worker& worker, Http& http, const Path& data_directory);

}  // namespace holdfast
