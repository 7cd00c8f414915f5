// The Machine port: the host's hardware, its use, and its sleep.
#pragma once

#include <memory>

#include "api/os/files.h"
#include "client/core/ports/machine.h"

namespace holdfast {

class Loop;

// The first description measures the CPU, for 60 ms, unless that is skipped. The system bus is used once somebody
// listens; DBUS_SYSTEM_BUS_ADDRESS names another. `root` holds dev/, proc/ and sys/.
std::unique_ptr<Machine> make_machine(Loop& loop, bool skip_benchmarks, const Path& root = "/");

struct CpuSpeed {
    double flops = 0;
    double iops = 0;
};

// Takes 60 ms of CPU time. It measures plain scalar code, as the stock client's Whetstone and Dhrystone do, and not
// the core's peak.
CpuSpeed measure_cpu_speed();

}  // namespace holdfast
