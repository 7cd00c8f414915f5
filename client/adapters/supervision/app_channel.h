// BOINC's channels to one running application: orders, heartbeats and status in shared memory, and trickle messages and
// requests for early uploads as files in its slot.
#pragma once

#include <deque>

#include <vector>
#include "api/channel/shared_memory.h"
#include "api/os/files.h"
#include "client/core/ports/processes.h"

namespace holdfast {

class AppChannel {
public:
    AppChannel(SharedMemory memory, Seconds checkpoint_cpu)
        : memory_(std::move(memory)), own_checkpoint_cpu_(checkpoint_cpu), status_{checkpoint_cpu, checkpoint_cpu} {}

    void order(Order order);  // any but kill; sent at once if the channel is free
    void send_waiting_order();
    Seconds order_unread_for() const;  // one that has never reported is not expected to read a suspend
    void restart_wait();               // it was under SIGSTOP, and could not read

    void heartbeat(const std::string& text) const { memory_.send(Channel::heartbeat, text); }

    // `tree_cpu` is the system's count for all its processes, with earlier runs. Applications leave out their children.
    AppStatus take_status(Seconds tree_cpu);
    bool has_reported() const { return reported_; }

    struct Trickles {
        bool trickle = false;
        bool upload = false;
    };

    void announce(AppMessage::Kind kind);  // at the next exchange
    Trickles exchange_trickles();          // gives what the application has announced

private:
    SharedMemory memory_;
    Seconds own_checkpoint_cpu_;  // as the application last gave it
    AppStatus status_;
    bool reported_ = false;
    bool ending_ = false;
    std::deque<Order> waiting_;
    bool suspended_ = false;
    Trickles unannounced_;
    std::optional<MonoTime> unread_since_;
};

// Gives `take` the waiting trickle, if there is one, and removes it only then.
Status take_trickle(const Path& slot, const std::function<void(const std::string&)>& take);

// The names in the slot of the outputs that the application wants uploaded now. Each request is given once.
// In a very full slot, only requests for `outputs` are sure to be found.
std::vector<std::string> take_upload_requests(const Path& slot, const std::vector<std::string>& outputs);

// It appears whole, since the application may be watching for it.
Status put_in_slot(const Path& slot, const std::string& name, std::string_view text);

}  // namespace holdfast
