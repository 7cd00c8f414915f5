// A connection to the D-Bus system bus, served by the loop. It never waits for anybody.
#pragma once

#include <functional>
#include <memory>

#include "client/io/loop/loop.h"

struct sd_bus;
struct sd_bus_message;

namespace holdfast {

inline constexpr const char* logind = "org.freedesktop.login1";

class SystemBus {
public:
    SystemBus(Loop& loop, std::function<void()> lost);
    SystemBus(const SystemBus&) = delete;
    SystemBus& operator=(const SystemBus&) = delete;

    sd_bus* get() const { return bus_.get(); }  // null where there is no bus, or once it has gone
    void serve_soon();                          // after anything has been sent

private:
    void process();

    Loop& loop_;
    std::function<void()> lost_;
    std::unique_ptr<sd_bus, sd_bus* (*)(sd_bus*)> bus_;
    Watch reader_;
    Watch timer_;
};

}  // namespace holdfast
