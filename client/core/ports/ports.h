// Everything outside the engine.
#pragma once

#include "client/core/ports/drivers.h"
#include "client/core/ports/machine.h"
#include "client/core/ports/processes.h"
#include "client/core/ports/servers.h"
#include "client/core/ports/slots.h"
#include "client/core/ports/store.h"

namespace holdfast {

class Archive;
class Sites;

struct Ports {
    Clock& clock;
    Random& random;
    Log& log;
    Machine& machine;
    Store& store;
    Servers& servers;
    Workspace& workspace;
    Processes& processes;
    Drivers& drivers;
    Sites& sites;
    Archive& archive;
};

}  // namespace holdfast
