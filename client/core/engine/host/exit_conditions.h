// The options by which the client exits by itself, or hands its tasks back first.
#pragma once

#include "client/core/engine/projects/scheduler_rpc.h"

namespace holdfast {

class ExitConditions {
public:
    ExitConditions(Context& context, ExitHandler& exit_handler, const SchedulerRpc& scheduler_rpc)
        : context_(context), exit_handler_(exit_handler), scheduler_rpc_(scheduler_rpc) {}

    // Someone has asked the client to exit. Returns whether tasks are being handed back first; never twice.
    bool postpone();

    bool is_due(NextWake& next_wake);

private:
    bool is_idle() const;
    bool has_finished_a_task() const;

    Context& context_;
    ExitHandler& exit_handler_;
    const SchedulerRpc& scheduler_rpc_;
    MonoTime hand_back_by_;
};

}  // namespace holdfast
