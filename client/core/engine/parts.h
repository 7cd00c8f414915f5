// The parts of the engine, in the order in which they depend on one another.
#pragma once

#include "client/core/engine/host/disk_allowance.h"
#include "client/core/engine/host/disk_full_guard.h"
#include "client/core/engine/host/exit_conditions.h"
#include "client/core/engine/host/host_activity.h"
#include "client/core/engine/host/time_stats.h"
#include "client/core/engine/projects/anonymous_platform.h"
#include "client/core/engine/projects/scheduler_rpc.h"
#include "client/core/engine/tasks/cpu_throttle.h"
#include "client/core/engine/tasks/overdue_tasks.h"
#include "client/core/engine/tasks/process_events.h"
#include "client/core/engine/tasks/task_history.h"
#include "client/core/engine/tasks/task_launcher.h"
#include "client/core/engine/tasks/task_watchdog.h"
#include "client/core/engine/timed_suspensions.h"

namespace holdfast {

struct Parts {
    Parts(const Ports& ports, State state, Settings settings) : context(ports, std::move(state), std::move(settings)) {}

    Context context;
    ActiveTasks active_tasks{context};
    DeviceHealth device_health{context};
    TaskLifecycle lifecycle{context};
    ExitHandler exit_handler{context, active_tasks, device_health, lifecycle};
    TaskLauncher launcher{context, active_tasks, device_health, lifecycle, exit_handler};
    DiskFullGuard disk_guard{context, active_tasks};
    ProcessEvents process_events{context, active_tasks, exit_handler, device_health, disk_guard};
    TaskWatchdog watchdog{context, active_tasks, device_health, lifecycle, exit_handler};
    SchedulerRpc scheduler_rpc{context, device_health, lifecycle, exit_handler};
    TaskHistory task_history{context};
    AnonymousPlatform anonymous_platform{context, lifecycle};
    HostActivity host_activity{context};
    CpuThrottle throttle{context, active_tasks};
    TimeStats time_stats{context};
    TimedSuspensions timed_pauses{context};
    ExitConditions exit_conditions{context, exit_handler, scheduler_rpc};
    OverdueTasks overdue{context, exit_handler};
    DiskAllowance disk_allowance{context};
    Plan plan;  // the latest, for its reasons
};

}  // namespace holdfast
