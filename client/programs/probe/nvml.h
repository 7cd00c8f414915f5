// NVIDIA cards through the management library, which sees every card and opens no context.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "api/os/shared_library.h"
#include "client/adapters/devices/driver_device.h"

namespace holdfast::probe {

// An error means that the driver or a card has failed. What a card does not support is merely left out.
class Nvml {
public:
    static Result<Nvml> open();  // with the cards that answer

    std::vector<device::DriverDevice> cards() const;
    Result<std::vector<device::Record>> samples() const;
    Result<std::vector<device::Record>> places(const std::set<int>& pids) const;

    bool subscribe();                         // false if no card reports events
    Result<device::Record> next_xid() const;  // blocks

private:
    struct Unit {
        void* handle = nullptr;
        device::DriverDevice card;
    };

    explicit Nvml(SharedLibrary library) : library_(library) {}

    template <class... Args>
    Result<bool> ask(const char* function, Args... args) const;  // false: not supported
    Result<bool> outcome(const char* function, int code) const;
    std::optional<Unit> describe(unsigned index) const;
    Result<std::optional<device::Record>> place_on(const Unit& unit, const std::set<int>& pids) const;

    SharedLibrary library_;
    std::vector<Unit> units_;
    void* events_ = nullptr;
};

}  // namespace holdfast::probe
