// Runs BOINC applications, each under holdfast-task.
#pragma once

#include <memory>

#include "api/os/files.h"
#include "client/adapters/slots/slots.h"
#include "client/adapters/supervision/sandbox.h"
#include "client/core/ports/processes.h"

namespace holdfast {

class Loop;

struct ProcessOptions {
    Warn warn;
    Path helper_directory;  // empty: beside the running program

    Seconds lock_patience{1};       // for a card that is being handed over
    Seconds personal_patience{75};  // for a card that another client must first clear, which can take a minute
    Seconds freeze_after{3};        // for a suspended task to reach a good place by itself
    Seconds lingering_after{300};
    Seconds deaf_after{180};
    Seconds grace_without_client{10};
    SandboxLimits sandbox_limits;
};

// Destroying it leaves each supervisor to stop its task and record the end, as when the client dies.
Result<std::unique_ptr<Processes>> make_processes(Loop& loop, const Path& data_directory, ProcessOptions options = {});

}  // namespace holdfast
