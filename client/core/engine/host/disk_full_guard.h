// Watches the free disk space while tasks run or files arrive, so that no task meets a full disk unnoticed.
#pragma once

#include "client/core/engine/tasks/active_tasks.h"

namespace holdfast {

class DiskGuard {
public:
    DiskGuard(Context& context, Vigils& vigils) : context_(context), vigils_(vigils) {}

    // Sets Context::disk_state. Kills what was writing when the disk filled, and has tasks measured when it shrinks.
    void check();
    void check_if_stale();  // for events that come anyway, such as a task's status

    void step(bool downloading, Agenda& agenda);

private:
    void follow(Run& run, double free_bytes);

    Context& context_;
    Vigils& vigils_;
    MonoTime checked_;
    Seconds gap_{};
};

}  // namespace holdfast
