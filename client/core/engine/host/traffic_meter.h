// Counts the bytes moved each day, says when the user's limit has been reached, and averages the speed of transfers.
#pragma once

#include "client/core/engine/message_log.h"
#include "client/core/ports/servers.h"
#include "client/core/ports/web_rpc.h"

namespace holdfast {

struct TrafficMeterDeps {
    const EngineClock& clock_;
    IndexedState& state_;
    const Settings& settings_;
    MessageLog& log_;
    const Machine& machine_;
    WebRpc& web_rpc_;
};

class TrafficMeter : private TrafficMeterDeps {
public:
    explicit TrafficMeter(const TrafficMeterDeps& deps) : TrafficMeterDeps(deps) {}

    bool is_limit_reached() const { return limit_reached_; }
    RecentTraffic recent() const;  // in the period of the limit

    // Before anything else in a turn asks whether the network may be used.
    void count(NextWake& next_wake);

    // While transfers are under way: has the next count come soon enough to stop them.
    void count_again_soon(NextWake& next_wake) const;

    void record_transfer(const TransferEnd& end, bool upload);

private:
    double local_seconds() const;

    bool limit_reached_ = false;
};

}  // namespace holdfast
