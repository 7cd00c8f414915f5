// What the engine needs to know of the computer, of time and of chance.
#pragma once

#include <functional>
#include <optional>

#include "client/model/history.h"
#include "client/model/host.h"

namespace holdfast {

class Clock {
public:
    virtual ~Clock() = default;

    virtual Now now() const = 0;
    virtual Seconds time_asleep() const = 0;  // in all, since some fixed moment

    // Has Engine::wake called on a later turn, no sooner than this. Replaces the earlier setting.
    virtual void wake_at(std::optional<MonoTime> time) = 0;
};

class Random {
public:
    virtual ~Random() = default;

    virtual double uniform() = 0;  // from 0, below 1
};

class Log {
public:
    virtual ~Log() = default;

    virtual void write(const Message& message) = 0;
};

class Machine {
public:
    class Listener {
    public:
        virtual ~Listener() = default;

        virtual void going_to_sleep() = 0;  // it waits a few seconds for ready_to_sleep
        virtual void woke() = 0;
    };

    virtual ~Machine() = default;

    virtual void listen(Listener& listener) = 0;
    virtual void benchmark() = 0;     // measures the CPU again, for the next description
    virtual HostInfo describe() = 0;  // all but the cross-project identifier and the disk
    virtual void ready_to_sleep() = 0;
};

}  // namespace holdfast
