// The options by which the client exits by itself, or hands its tasks back first.
#pragma once

#include "client/core/engine/projects/scheduler_rpc.h"

namespace holdfast {

class Departure {
public:
    Departure(Context& context, Aftermath& aftermath, const Contacts& contacts)
        : context_(context), aftermath_(aftermath), contacts_(contacts) {}

    // Someone has asked the client to exit. Returns whether tasks are being handed back first; never twice.
    bool postpone();

    bool is_due(Agenda& agenda);

private:
    bool is_idle() const;
    bool has_finished_a_task() const;

    Context& context_;
    Aftermath& aftermath_;
    const Contacts& contacts_;
    MonoTime hand_back_by_;
};

}  // namespace holdfast
