// Watches the free disk space while tasks run or files arrive, so that no task meets a full disk unnoticed.
#pragma once

#include "client/core/engine/tasks/active_tasks.h"

namespace holdfast {

class DiskFullGuard {
public:
    DiskFullGuard(Context& context, ActiveTasks& active_tasks) : context_(context), active_tasks_(active_tasks) {}

    // Sets Context::disk_state. Kills what was writing when the disk filled, and has tasks measured when it shrinks.
    void check();
    void check_if_stale();  // for events that come anyway, such as a task's status

    void step(bool downloading, NextWake& next_wake);

private:
    void follow(Run& run, double free_bytes);

    Context& context_;
    ActiveTasks& active_tasks_;
    MonoTime checked_;
    Seconds gap_{};
};

}  // namespace holdfast
