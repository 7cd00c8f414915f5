// Hears from logind that the machine is about to sleep, and holds it awake for a moment. Idle where there is no logind.
#pragma once

#include <functional>
#include <memory>

#include "api/base/files.h"
#include "client/loop/loop.h"

struct sd_bus;
struct sd_bus_message;

namespace holdfast {

class SleepNotices {
public:
    SleepNotices(Loop& loop, std::function<void(bool going_to_sleep)> notice);
    SleepNotices(const SleepNotices&) = delete;
    SleepNotices& operator=(const SleepNotices&) = delete;

    void ready();  // the machine may sleep now

private:
    void process();
    void take_lock();
    void got_lock(sd_bus_message* reply);
    void got_signal(sd_bus_message* signal);

    Loop& loop_;
    std::function<void(bool)> notice_;
    std::unique_ptr<sd_bus, sd_bus* (*)(sd_bus*)> bus_;
    Fd lock_;  // logind delays sleep while this is open, by five seconds at most unless it is set otherwise
    bool sleeping_ = false;
    Watch reader_;
    Watch timer_;
};

}  // namespace holdfast
