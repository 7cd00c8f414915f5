// Projects' servers, over HTTP.
#pragma once

#include <memory>

#include "api/base/files.h"
#include "client/engine/ports/servers.h"

namespace holdfast {

class Loop;
class Worker;

// The loop and the worker must outlive it.
std::unique_ptr<Servers> make_servers(Loop& loop, Worker& worker, const Path& data_directory);

}  // namespace holdfast
