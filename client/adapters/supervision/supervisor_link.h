// A program that runs under a supervisor, as its starter sees it.
#pragma once

#include <functional>
#include <memory>

#include "client/adapters/supervision/linux/supervisor_protocol.h"
#include "client/io/child/child.h"

namespace holdfast {

inline constexpr const char* supervisor_program = "holdfast-task";

// Destroying it leaves the supervisor to stop the program, as if we had died.
class Supervised {
public:
    struct Events {
        std::function<void(int pid)> started;
        std::function<void()> stuck;

        // With busy, unlockable, failed or ended, once the supervisor and its locks have gone. May destroy the object.
        std::function<void(const LinkMessage& outcome)> over;
    };

    // `surroundings` names the supervisor, and gives the directory and descriptors that the program will have.
    static Result<std::unique_ptr<Supervised>> start(Loop& loop, SupervisorPlan plan, Spawn surroundings,
                                                     Events events);

    int supervisor_pid() const { return supervisor_->pid(); }
    int pid() const { return pid_; }  // 0 until it has started

    const StartReport& report() const { return report_; }
    Seconds final_cpu() const { return final_cpu_; }  // of a BOINC application's whole tree, once it is over

    void release_cards() const { command({.kind = LinkMessage::Kind::release}); }
    void set_share(Share share) const { command({LinkMessage::Kind::share, static_cast<int>(share)}); }
    void ask_to_stop() const { command({.kind = LinkMessage::Kind::stop}); }
    void kill() const { command({.kind = LinkMessage::Kind::kill}); }
    void pass_on(int signal) const { command({.kind = LinkMessage::Kind::signal, .number = signal}); }

    // If someone has stopped the supervisor. With a slot, the starter calls this now and then.
    void wake() const;

private:
    Supervised(Events events, Fd link, bool own_group);
    void command(const LinkMessage& message) const;
    void read_reports();
    void supervisor_ended(int wait_status);

    Events events_;
    Fd link_;
    bool own_group_;
    Watch reports_;
    std::unique_ptr<Child> supervisor_;
    Watch waker_;
    int pid_ = 0;
    StartReport report_;
    Seconds final_cpu_{};
    std::optional<LinkMessage> outcome_;
};

}  // namespace holdfast
