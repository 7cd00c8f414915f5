// Runs a program with a deadline, and collects what it prints.
#pragma once

#include <memory>

#include "client/io/child/child.h"

namespace holdfast {

struct Captured {
    enum class How { ended, timed_out, not_started };

    How how = How::not_started;
    std::string failure;  // empty if it exited with 0; else "exited with status 3", "did not finish within 5 s", ...
    std::string out;      // the first 4 MiB, also when it timed out
    std::string err;      // the last 64 KiB
    ErrorKind start_error = ErrorKind::none;
};

// Destroying it kills the program, and nothing is called.
class Capture {
public:
    using Callback = std::function<void(Captured)>;  // called once, on a later turn, and may destroy the Capture

    // At the deadline the program is killed and the answer comes at once, whether it dies or not.
    Capture(Loop& loop, Spawn plan, Seconds deadline, Callback done);
    Capture(const Capture&) = delete;
    Capture& operator=(const Capture&) = delete;

private:
    struct Stream {
        Fd pipe;
        Watch watch;
    };

    Status start(Loop& loop, Spawn plan);
    void read();
    void finish();

    Callback done_;
    Captured captured_;
    Stream out_;
    Stream err_;
    std::unique_ptr<Child> child_;
    Watch timer_;
};

}  // namespace holdfast
