// The running local project: its site on loopback, and its socket for the command line.
#pragma once

#include "api/os/files.h"

namespace holdfast::local {

struct ServiceOptions {
    Path directory;
    Path client;  // the data directory of a Holdfast client to tell about new work; may be empty
};

// Until SIGTERM, SIGINT or a request to quit.
Status serve(const ServiceOptions& options);

}  // namespace holdfast::local
