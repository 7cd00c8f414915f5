// The engine's Clock, Random and Log ports, on the real system.
#pragma once

#include <random>

#include "api/os/clock.h"
#include "client/core/ports/machine.h"
#include "client/io/loop/loop.h"

namespace holdfast {

class SystemPorts final : public Clock, public Random, public Log {
public:
    using Logged = std::function<void(const Message&)>;

    SystemPorts(Loop& loop, Watch::Action wake, Logged logged);

    Now now() const override { return {mono_now(), wall_now()}; }
    Seconds time_asleep() const override;
    void wake_at(std::optional<MonoTime> time) override;
    double uniform() override;
    void write(const Message& message) override;

private:
    Watch alarm_;
    Logged logged_;
    std::mt19937_64 random_;
    bool to_journal_;
};

}  // namespace holdfast
