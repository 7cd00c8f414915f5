// Watches the free disk space while tasks run or files arrive, so that no task meets a full disk unnoticed.
#pragma once

#include "client/core/engine/message_log.h"
#include "client/core/engine/tasks/active_tasks.h"
#include "client/core/ports/slots.h"

namespace holdfast {

struct DiskFullGuardDeps {
    TurnClock& clock_;
    const IndexedState& state_;
    MessageLog& log_;
    const Slots& slots_;
    ActiveTasks& active_tasks_;
};

class DiskFullGuard : private DiskFullGuardDeps {
public:
    explicit DiskFullGuard(const DiskFullGuardDeps& deps) : DiskFullGuardDeps(deps) {}

    DiskState disk() const { return disk_; }

    // Kills what was writing when the disk filled, and has tasks measured when the free space shrinks.
    void check();
    void check_if_stale();  // for events that come anyway, such as a task's status

    void step(bool downloading, NextWake& next_wake);

private:
    void check_run(ActiveTask& run, double free_bytes);

    DiskState disk_ = DiskState::roomy;
    MonoTime checked_;
    Seconds gap_{};
};

}  // namespace holdfast
