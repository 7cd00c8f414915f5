// Starts a background program that outlives the command line, and waits for one to go.
#pragma once

#include <string>
#include <vector>

#include "api/base/time.h"
#include "api/os/files.h"

namespace holdfast::cli {

struct Service {
    std::string program;  // beside this one
    std::vector<std::string> arguments;
    Path socket;  // it is ready when this answers
    Path log;
};

// Does nothing if the socket already answers. If the program gives up, the failure quotes its log.
Status ensure_running(const Service& service);

// True once the process has ended, even if nobody has collected its status.
bool wait_until_gone(int pid, Seconds limit);

}  // namespace holdfast::cli
