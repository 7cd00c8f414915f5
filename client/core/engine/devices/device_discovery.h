// Keeps the list of cards up to date: when to look for them, and what to make of what is found.
#pragma once

#include "client/core/engine/context.h"

namespace holdfast {

class DeviceDiscovery {
public:
    // `changed` hears of the cards that a search found newly, or found to differ, or missed.
    DeviceDiscovery(Context& context, std::function<void(const std::vector<DeviceId>&)> changed);

    bool has_looked() const { return last_search_.has_value(); }
    const std::vector<UnusableCard>& unusable() const { return unusable_; }
    const std::vector<std::string>& driver_faults() const { return driver_faults_; }

    void look_again();
    void step(const std::set<Resource>& work_waits_for, NextWake& next_wake);

private:
    Search search() const;
    std::optional<MonoTime> next_search(const std::set<Resource>& work_waits_for) const;
    void found(const Discovery& discovery);
    void adopt(const Card& card);
    void lose(const Device& device, const Discovery& discovery);
    std::optional<int> retire_predecessor(const Card& card);
    void report_faults(const Discovery& discovery);

    Context& context_;
    std::function<void(const std::vector<DeviceId>&)> changed_;
    bool searching_ = false;
    bool wanted_ = true;
    Search searched_;
    std::optional<MonoTime> last_search_;
    std::vector<UnusableCard> unusable_;
    std::vector<std::string> driver_faults_;
};

}  // namespace holdfast
