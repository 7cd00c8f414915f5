// The Drivers port: holdfast-probe for everything that can hang, and the kernel for the rest.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "api/base/time.h"
#include "api/os/files.h"
#include "client/core/ports/drivers.h"

namespace holdfast {

class Loop;

struct DriverOptions {
    Path helper;  // empty: holdfast-probe beside this program

    // Changes to our own environment, for probes. HOLDFAST_DEVICE_ROOT names a stand-in for /, with sys/, proc/ and
    // dev/ in it.
    std::map<std::string, std::optional<std::string>> environment;

    Seconds deadline{30};  // for each child; eight cards without persistence mode take many seconds to start
    Seconds sample_interval{2};
};

std::unique_ptr<Drivers> make_drivers(Loop& loop, DriverOptions options = {});

// One discovery, on a loop of its own. It waits for the answer.
Discovery discover_now(const Search& search);

}  // namespace holdfast
