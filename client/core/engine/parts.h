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
    Vigils vigils{context};
    Fleet fleet{context};
    Lifecycle lifecycle{context};
    Aftermath aftermath{context, vigils, fleet, lifecycle};
    Launcher launcher{context, vigils, fleet, lifecycle, aftermath};
    DiskGuard disk_guard{context, vigils};
    Tracker tracker{context, vigils, aftermath, fleet, disk_guard};
    Inspector inspector{context, vigils, fleet, lifecycle, aftermath};
    Contacts contacts{context, fleet, lifecycle, aftermath};
    Chronicle chronicle{context};
    ProjectSettings project_settings{context, lifecycle};
    Lookout lookout{context};
    Throttle throttle{context, vigils};
    Timesheet timesheet{context};
    TimedPauses timed_pauses{context};
    Departure departure{context, aftermath, contacts};
    Overdue overdue{context, aftermath};
    DiskGauge disk_gauge{context};
    Plan plan;  // the latest, for its reasons
};

}  // namespace holdfast
