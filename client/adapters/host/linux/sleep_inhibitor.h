// logind's inhibitor lock: hears that the machine is about to sleep, and delays that for a moment.
// It does nothing where there is no logind.
#pragma once

#include <functional>

#include "api/os/files.h"
#include "client/adapters/host/linux/system_bus.h"

namespace holdfast {

class SleepInhibitor {
public:
    SleepInhibitor(Loop& loop, std::function<void(bool going_to_sleep)> notice);
    SleepInhibitor(const SleepInhibitor&) = delete;
    SleepInhibitor& operator=(const SleepInhibitor&) = delete;

    void ready();  // the machine may sleep now

private:
    void take_lock();
    void got_lock(sd_bus_message* reply);
    void got_signal(sd_bus_message* signal);

    std::function<void(bool)> notice_;
    SystemBus bus_;
    Fd lock_;  // logind delays sleep while this is open, by five seconds at most unless it is set otherwise
    bool sleeping_ = false;
};

}  // namespace holdfast
