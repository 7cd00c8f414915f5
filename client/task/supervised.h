// A program that runs under a supervisor, as its starter sees it.
#pragma once

#include <functional>
#include <memory>

#include "client/child/child.h"
#include "client/task/protocol.h"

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

    void release_cards() const { send_message(link_, {.kind = LinkMessage::Kind::release}); }
    void kill() const { send_message(link_, {.kind = LinkMessage::Kind::kill}); }
    void pass_on(int signal) const { send_message(link_, {.kind = LinkMessage::Kind::signal, .number = signal}); }

private:
    Supervised(Events events, Fd link, bool own_group);
    void read_reports();
    void supervisor_ended(int wait_status);

    Events events_;
    Fd link_;
    bool own_group_;
    Watch reports_;
    std::unique_ptr<Child> supervisor_;
    int pid_ = 0;
    std::optional<LinkMessage> outcome_;
};

}  // namespace holdfast
