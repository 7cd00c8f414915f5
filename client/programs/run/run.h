// holdfast run: gives any program a card of its own, and starts it again after a driver fault.
#pragma once

#include <string>
#include <vector>

namespace holdfast {

struct RunRequest {
    std::vector<std::string> command;
    int gpus = 1;
    std::string device;  // a number, or a selector as names_card takes it; empty: any
    bool cpu = false;
    bool fallback_cpu = false;
    int retries = 5;
    double stall_seconds = 0;  // 0: not watched
};

// Returns the exit status. If a signal ended the program, it ends this process by the same signal instead.
int run_protected(const RunRequest& request);

}  // namespace holdfast
