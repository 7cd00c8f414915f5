// Everything outside the engine.
#pragma once

#include "client/engine/ports/drivers.h"
#include "client/engine/ports/machine.h"
#include "client/engine/ports/processes.h"
#include "client/engine/ports/servers.h"
#include "client/engine/ports/store.h"
#include "client/engine/ports/workspace.h"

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
