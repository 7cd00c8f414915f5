// The libevent loop on which a program's adapters and servers run.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "api/base/time.h"

struct event;
struct event_base;

namespace holdfast {

class Loop;

// A timer, a file descriptor or a signal, watched while the object lives. Its action may destroy it.
class Watch {
public:
    using Action = std::function<void()>;

    static Watch timer(Loop& loop, Action action);  // idle until fire_after
    static Watch readable(Loop& loop, int fd, Action action);
    static Watch signal(Loop& loop, int number, Action action);  // for posix/ and linux/ folders

    Watch();
    Watch(Watch&&) noexcept;
    Watch& operator=(Watch&&) noexcept;
    ~Watch();

    void fire_after(Seconds delay);  // once; replaces an earlier setting
    void cancel();
    bool pending() const;

private:
    struct State;
    Watch(Loop& loop, int subject, short what, Action action);

    std::unique_ptr<State> state_;
};

class Loop {
public:
    Loop();
    Loop(const Loop&) = delete;
    Loop& operator=(const Loop&) = delete;
    ~Loop();

    event_base* base() const { return base_.get(); }

    void run();  // until stop
    void stop();
    void run_once();  // waits for something to happen, and deals with it

    // Runs the action on a later turn, after those deferred before it. For the loop's own thread only.
    void defer(Watch::Action action);

private:
    void run_deferred();

    std::unique_ptr<event_base, void (*)(event_base*)> base_;
    std::vector<Watch::Action> deferred_;
    Watch deferred_timer_;
};

// Ctrl-C and SIGTERM; with `hangups`, SIGHUP and SIGQUIT too.
std::vector<Watch> watch_stop_requests(Loop& loop, bool hangups, const Watch::Action& action);

}  // namespace holdfast
