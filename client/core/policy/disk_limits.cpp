#include "client/core/policy/disk_limits.h"

#include <algorithm>

namespace holdfast {

double disk_room(const Preferences& preferences, double total_bytes, double free_bytes, double used_bytes) {
    constexpr double gib = 1 << 30;
    double room = free_bytes - preferences.disk_min_free_gb * gib;
    if (preferences.disk_max_used_gb > 0) room = std::min(room, preferences.disk_max_used_gb * gib - used_bytes);
    if (preferences.disk_max_used_pct > 0) {
        room = std::min(room, total_bytes * preferences.disk_max_used_pct / 100 - used_bytes);
    }
    return room;
}

DiskState disk_state(double total_bytes, double free_bytes, DiskState before) {
    if (total_bytes <= 0) return DiskState::roomy;  // some network file systems do not tell
    const double floor = std::clamp(total_bytes / 25, 2e6, 50e6);
    if (free_bytes < 1e6) return DiskState::full;
    if (free_bytes < (before >= DiskState::low ? floor * 1.25 : floor)) return DiskState::low;
    return free_bytes < floor * 2 ? DiskState::tight : DiskState::roomy;
}

Seconds time_to_next_disk_check(double free_bytes, DiskState state) {
    constexpr double fastest_bytes_per_second = 2e9;
    if (state >= DiskState::low) return Seconds(1);
    return Seconds(std::clamp(free_bytes / fastest_bytes_per_second, 0.2, 300.0));
}

}  // namespace holdfast
