// The disk space that the preferences still allow, and when the disk is too full to work on.
#pragma once

#include "api/base/time.h"
#include "client/core/model/settings.h"

namespace holdfast {

double disk_room(const Preferences& preferences, double total_bytes, double free_bytes, double used_bytes);

enum class DiskState {
    roomy,
    tight,  // downloads wait, so that they do not take what running tasks need
    low,    // tasks are paused before a write of theirs can fail
    full,   // writes have probably failed
};

DiskState disk_state(double total_bytes, double free_bytes, DiskState before);

// A time in which even a fast writer could not fill it.
Seconds time_to_next_disk_check(double free_bytes, DiskState state);

}  // namespace holdfast
