// The most that may be queued for one resource, from all projects: the buffer, and one task for each device.
#pragma once

#include "client/core/policy/queue_forecast.h"

namespace holdfast {

// Cards differ, so work is counted as the operations that they could do at their peak in the time.
class QueueCap {
public:
    QueueCap(const Snapshot& snapshot, const Forecast& forecast, const Resource& resource, Seconds buffer);

    bool is_reached() const { return room_ + devices_ * longest_ < 0; }

    // The operations of the version that may be asked for, given that a server rounds up to a whole task.
    double room_for(const AppVersion& version, const Flow& flow) const;

private:
    // For one of the version's operations, as if its task had whole devices.
    double cost_of(const AppVersion& version, const Flow& flow) const;

    const Snapshot& snapshot_;
    const Forecast& forecast_;
    double devices_ = 0;
    double room_ = 0;     // in the buffer alone
    double longest_ = 0;  // of the tasks here
};

}  // namespace holdfast
