// The conversation with one running application: orders, heartbeats and status.
#pragma once

#include <deque>

#include "api/channel/shared_memory.h"
#include "client/engine/ports/processes.h"

namespace holdfast {

class AppChannel {
public:
    AppChannel(SharedMemory memory, Seconds checkpoint_cpu)
        : memory_(std::move(memory)), checkpoint_cpu_(checkpoint_cpu) {}

    void order(Order order);  // any but kill; sent at once if the channel is free
    void send_waiting_order();
    Seconds order_unread_for() const;

    void heartbeat(const std::string& text) const { memory_.send(Channel::heartbeat, text); }
    std::optional<AppStatus> take_status();

    struct Mail {
        bool trickle = false;
        bool upload = false;
    };

    void announce(Letter::Kind kind);  // at the next exchange
    Mail exchange_mail();              // gives what the application has announced

private:
    SharedMemory memory_;
    Seconds checkpoint_cpu_;
    std::deque<Order> waiting_;
    bool suspended_ = false;
    Mail unannounced_;
    std::optional<MonoTime> unread_since_;
};

}  // namespace holdfast
