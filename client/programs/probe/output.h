// The probe's channel to the client.
#pragma once

#include <cstdlib>

#include "api/os/terminal.h"
#include "client/adapters/devices/probe_protocol.h"

namespace holdfast::probe {

class Output {
public:
    // Takes standard output for itself: what a driver prints goes to standard error from now on.
    Output() : fd_(duplicate_stream(standard_output).value_or(Fd())) {
        if (const Result<Fd> errors = duplicate_stream(standard_error))
            static_cast<void>(redirect_stream(standard_output, *errors));
    }

    // From any thread.
    void write(const device::Record& record) const {
        if (!write_all(fd_, record.line())) leave(1);
    }

    // Skips all clean-up: drivers crash and hang in theirs, and the kernel frees everything anyway.
    [[noreturn]] static void leave(int status) { std::_Exit(status); }

private:
    Fd fd_;
};

}  // namespace holdfast::probe
