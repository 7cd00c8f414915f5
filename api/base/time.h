// Units of time. Intervals are measured on the monotonic clock; only dates use the wall clock.
#pragma once

#include <chrono>
#include <string>

namespace holdfast {

using Seconds = std::chrono::duration<double>;
using MonoTime = std::chrono::time_point<std::chrono::steady_clock, Seconds>;  // stands still during sleep
using WallTime = std::chrono::time_point<std::chrono::system_clock, Seconds>;

// One moment on both clocks.
struct Now {
    MonoTime mono;
    WallTime wall;

    WallTime to_wall(MonoTime time) const { return wall + (time - mono); }
    MonoTime to_mono(WallTime time) const { return mono + (time - wall); }
};

inline double unix_seconds(WallTime time) {
    return time.time_since_epoch().count();
}

inline WallTime from_unix_seconds(double seconds) {
    return WallTime(Seconds(seconds));
}

// "250 ms", "42 s", "3 min 5 s", "2 h 10 min", "3 d 4 h".
std::string describe(Seconds duration);

// "2026-01-31 18:04:59", in UTC.
std::string describe_utc(WallTime time);

}  // namespace holdfast
