// Keeps the list of cards up to date: when to search for them, and what to make of what is found.
#pragma once

#include "client/core/engine/message_log.h"
#include "client/core/ports/drivers.h"

namespace holdfast {

struct DeviceDiscoveryDeps {
    TurnClock& clock_;
    IndexedState& state_;
    const Settings& settings_;
    const TakeSnapshot& snapshot_;
    MessageLog& log_;
    Drivers& drivers_;
    std::function<void(const std::vector<DeviceId>&)> changed_;  // hears of cards that are new, changed or gone
};

class DeviceDiscovery : private DeviceDiscoveryDeps {
public:
    explicit DeviceDiscovery(const DeviceDiscoveryDeps& deps);

    bool has_searched() const { return last_search_.has_value(); }
    const std::vector<UnusableCard>& unusable() const { return unusable_; }
    const std::vector<std::string>& driver_faults() const { return driver_faults_; }

    void search_again();
    void step(const std::set<Resource>& work_waits_for, NextWake& next_wake);

private:
    Search search() const;
    std::optional<MonoTime> next_search(const std::set<Resource>& work_waits_for) const;
    void found(const Discovery& discovery);
    void mark_present(const Card& card);
    void mark_absent(const Device& device, const Discovery& discovery);
    std::optional<int> retire_predecessor(const Card& card);
    void report_faults(const Discovery& discovery);

    bool searching_ = false;
    bool wanted_ = true;
    Search searched_;
    std::optional<MonoTime> last_search_;
    std::vector<UnusableCard> unusable_;
    std::vector<std::string> driver_faults_;
};

}  // namespace holdfast
