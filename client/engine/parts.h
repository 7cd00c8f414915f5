// The parts of the engine, in the order in which they depend on one another.
#pragma once

#include "client/engine/chronicle.h"
#include "client/engine/contacts.h"
#include "client/engine/departure.h"
#include "client/engine/disk_gauge.h"
#include "client/engine/disk_guard.h"
#include "client/engine/inspector.h"
#include "client/engine/launcher.h"
#include "client/engine/lookout.h"
#include "client/engine/overdue.h"
#include "client/engine/own_programs.h"
#include "client/engine/throttle.h"
#include "client/engine/timed_pauses.h"
#include "client/engine/timesheet.h"
#include "client/engine/tracker.h"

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
