// A child process whose end is an event on the loop.
#pragma once

#include <functional>
#include <memory>

#include "client/io/child/spawn.h"
#include "client/io/loop/loop.h"

namespace holdfast {

// Nothing here waits for the child: one that is stuck in a driver can outlive SIGKILL for ever.
class Child {
public:
    using Ended = std::function<void(int wait_status)>;  // called once, and may destroy the Child

    static Result<std::unique_ptr<Child>> start(Loop& loop, const Spawn& plan, Ended ended);

    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child();  // kills it, unless it was let go; it is reaped in the background

    int pid() const { return pid_; }
    bool running() const { return !reaped_; }
    void signal(int number) const;
    void kill() const;  // with its process group, if it was started apart
    void let_go() { let_go_ = true; }

private:
    Child(int pid, Kinship kinship, Ended ended);
    void reap();

    int pid_;
    Kinship kinship_;
    Ended ended_;
    bool reaped_ = false;
    bool let_go_ = false;
    Fd end_;  // becomes readable when the child has ended
    Watch watch_;
};

}  // namespace holdfast
