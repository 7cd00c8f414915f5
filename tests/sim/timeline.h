// Virtual time and seeded chance.
#pragma once

#include <functional>
#include <map>
#include <random>

#include "client/core/ports/machine.h"

namespace holdfast::sim {

using namespace std::chrono_literals;

// Thrown out of a port to kill the client between two effects.
struct Killed {};

class Timeline final : public Clock, public Random {
public:
    explicit Timeline(std::uint64_t seed) : chance_(seed) {}

    Now now() const override { return {mono_, from_unix_seconds(1.8e9) + mono_.time_since_epoch() + asleep_ + skew}; }
    Seconds time_asleep() const override { return asleep_; }
    void wake_at(std::optional<MonoTime> time) override { wake_at_ = time; }
    double uniform() override { return static_cast<double>(chance_() >> 11) / (1ULL << 53); }

    bool one_in(double n) { return uniform() * n < 1; }
    int below(std::size_t n) { return static_cast<int>(uniform() * static_cast<double>(n)); }
    Seconds between(Seconds least, Seconds most) { return least + (most - least) * uniform(); }

    void after(Seconds delay, std::function<void()> action) { events_.emplace(mono_ + delay, std::move(action)); }

    // As `after`, but lost if the client that is alive now has gone by then.
    void tell(Seconds delay, std::function<void()> action) {
        after(delay, [this, life = life_, action = std::move(action)] {
            if (life == life_) action();
        });
    }

    // Every port calls this before it changes anything.
    void effect() {
        if (effects_until_kill == 0) return;
        if (--effects_until_kill == 0) throw Killed();
    }

    void client_gone() {
        ++life_;
        wake_at_.reset();
        effects_until_kill = 0;
    }

    void sleep(Seconds time) { asleep_ += time; }

    // Does the next thing, if it comes before the limit.
    bool step(MonoTime limit, const std::function<void()>& wake) {
        const bool waking = wake_at_ && (events_.empty() || *wake_at_ < events_.begin()->first);
        const MonoTime next = waking ? *wake_at_ : events_.empty() ? MonoTime::max() : events_.begin()->first;
        mono_ = std::max(mono_, std::min(next, limit));
        if (next > limit) return false;
        if (waking) {
            wake_at_.reset();
            wake();
        } else {
            events_.extract(events_.begin()).mapped()();
        }
        return true;
    }

    Seconds skew{};  // of the wall clock
    int effects_until_kill = 0;

private:
    std::mt19937_64 chance_;
    MonoTime mono_{1000s};
    Seconds asleep_{};
    std::optional<MonoTime> wake_at_;
    std::multimap<MonoTime, std::function<void()>> events_;
    int life_ = 0;
};

}  // namespace holdfast::sim
