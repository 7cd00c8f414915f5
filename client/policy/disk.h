// The disk space that the preferences still allow.
#pragma once

#include <algorithm>

#include "client/model/settings.h"

namespace holdfast {

inline double disk_room(const Preferences& preferences, double total_bytes, double free_bytes, double used_bytes) {
    constexpr double gib = 1 << 30;
    double room = free_bytes - preferences.disk_min_free_gb * gib;
    if (preferences.disk_max_used_gb > 0) room = std::min(room, preferences.disk_max_used_gb * gib - used_bytes);
    if (preferences.disk_max_used_pct > 0) {
        room = std::min(room, total_bytes * preferences.disk_max_used_pct / 100 - used_bytes);
    }
    return room;
}

}  // namespace holdfast
