// The pair of programs behind `submit`: a personal client, and the local project in a folder of its data directory.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "client/programs/shared/api_client.h"

namespace holdfast::cli {

struct Local {
    Client client;
    http::JsonPeer project;
};

// Starts whichever is not running, and attaches the one to the other. Safe when several do it at once.
Result<Local> start_local(const Path& directory);

// The same after a crash. It refuses if they were stopped on purpose.
Result<Local> restart_local(const Path& directory);

bool local_is_running(const Path& directory);

// Returns, once they are gone, what was stopped, in words: empty if nothing ran.
Result<std::string> stop_local(const Path& directory);

// These work whether or not the project is running.
Result<std::vector<Json>> local_jobs(const Path& directory);
Result<Json> local_job(const Path& directory, std::int64_t id);
Status abort_job(const Path& directory, std::int64_t id);

}  // namespace holdfast::cli
