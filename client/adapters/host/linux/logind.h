// What logind tells over D-Bus: that the desktop is idle, and that the machine is about to sleep.
#pragma once

#include <systemd/sd-bus.h>

#include <optional>

#include "api/os/files.h"
#include "client/io/loop/loop.h"

namespace holdfast {

inline constexpr const char* logind = "org.freedesktop.login1";

// An sd-bus callback that passes the message to a member function.
template <class Owner, void (Owner::*method)(sd_bus_message*)>
int bus_handler(sd_bus_message* message, void* owner, sd_bus_error* /*error*/) {
    (static_cast<Owner*>(owner)->*method)(message);
    return 0;
}

// A connection to the system bus, served by the loop. It never waits for anybody.
class SystemBus {
public:
    SystemBus(Loop& loop, std::function<void()> lost);
    SystemBus(const SystemBus&) = delete;
    SystemBus& operator=(const SystemBus&) = delete;

    sd_bus* get() const { return bus_.get(); }  // null where there is no bus, or once it has gone
    void serve_soon();                          // after anything has been sent

private:
    void process();

    Loop& loop_;
    std::function<void()> lost_;
    std::unique_ptr<sd_bus, sd_bus* (*)(sd_bus*)> bus_;
    Watch reader_;
    Watch timer_;
};

// Asks how long the desktop on the first seat has been idle. That works for any user, under X and Wayland.
class DesktopIdleness {
public:
    // None where there is no logind, no desktop, or a desktop that tells it nothing.
    using Answer = std::function<void(std::optional<Seconds>)>;

    explicit DesktopIdleness(Loop& loop);

    // Answers from the loop, within two seconds. One question at a time.
    void ask(Answer answer);

private:
    void got_seat(sd_bus_message* reply);
    void got_session(sd_bus_message* reply);
    void answer_soon(std::optional<Seconds> idle_for);

    SystemBus bus_;
    std::unique_ptr<sd_bus_slot, sd_bus_slot* (*)(sd_bus_slot*)> call_;
    Answer answer_;
    std::optional<Seconds> idle_for_;  // stands while logind is slow to answer
    Watch deadline_;
};

// logind's inhibitor lock: hears that the machine is about to sleep, and delays that for a moment.
// It does nothing where there is no logind.
class SleepInhibitor {
public:
    SleepInhibitor(Loop& loop, std::function<void(bool going_to_sleep)> notice);
    SleepInhibitor(const SleepInhibitor&) = delete;
    SleepInhibitor& operator=(const SleepInhibitor&) = delete;

    void ready();  // the machine may sleep now

private:
    void take_lock();
    void got_lock(sd_bus_message* reply);
    void got_signal(sd_bus_message* signal);

    std::function<void(bool)> notice_;
    SystemBus bus_;
    Fd lock_;  // logind delays sleep while this is open, by five seconds at most unless it is set otherwise
    bool sleeping_ = false;
};

}  // namespace holdfast
