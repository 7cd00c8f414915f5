// The probe's channel to the client.
#pragma once

#include "api/os/files.h"
#include "client/adapters/devices/probe_protocol.h"

namespace holdfast::probe {

class Output {
public:
    Output();  // takes standard output for itself: what a driver prints goes to standard error from now on

    void write(const device::Record& record) const;  // from any thread

    // Skips all clean-up: drivers crash and hang in theirs, and the kernel frees everything anyway.
    [[noreturn]] static void leave(int status);

private:
    Fd fd_;
};

}  // namespace holdfast::probe
