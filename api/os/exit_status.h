// How a process ended.
#pragma once

#include <string>

namespace holdfast {

class ExitStatus {
public:
    enum class Cause {
        exited,        // by itself
        stop_request,  // SIGHUP, SIGINT, SIGQUIT or SIGTERM
        killed,        // SIGKILL
        broken_pipe,   // SIGPIPE
        crashed,       // any other signal
    };

    ExitStatus() = default;  // success
    static ExitStatus exited(int code);
    static ExitStatus terminated();  // by a stop request
    static ExitStatus killed();

    // The system's own number, which BOINC reports to projects. Only to be stored and passed on.
    static ExitStatus from_raw(int raw) { return ExitStatus(raw); }
    int raw() const { return raw_; }

    bool succeeded() const { return raw_ == 0; }
    Cause cause() const;
    int signal() const;  // 0 if it exited
    int code() const;    // as a shell gives it: the exit code, or 128 plus the signal

    // "exited with status 3", "was killed by signal 11 (SIGSEGV)".
    std::string describe() const;

private:
    explicit ExitStatus(int raw) : raw_(raw) {}

    int raw_ = 0;
};

// Ends this process the same way, so that a shell sees what it would have seen without us in between.
[[noreturn]] void exit_like(ExitStatus status);

}  // namespace holdfast
