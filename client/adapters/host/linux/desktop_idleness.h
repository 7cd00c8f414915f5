// Asks logind how long the desktop on the first seat has been idle. That works for any user, under X and Wayland.
#pragma once

#include <optional>

#include "client/adapters/host/linux/system_bus.h"

struct sd_bus_slot;

namespace holdfast {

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

}  // namespace holdfast
